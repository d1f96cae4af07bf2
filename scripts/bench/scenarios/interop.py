# SPDX-License-Identifier: GPL-2.0
"""The engine in one guest and another driver in the other. Every byte is checked."""

import json

from ..lab import ENGINE, RXEFLOW, STOCK, Lab, RunFailed, Variant
from ..model import Figure, Scenario

# One at a time, because stock rxe fails a mix of them when it retries.
OPERATIONS = ("write", "write-imm", "read", "send", "send-imm", "fetch-add", "compare-swap")
TRAFFIC = "-j --verify --size 10001 --count 100 --ack-timeout 16 --timeout 60s"


def verified_bytes(client: Lab, server: int, options: str) -> int:
    command = f'rxeflow-perf client "${{IP4[{server}]}}" {options} || true'
    report = json.loads(client.sh(command))
    if not report["ok"]:
        raise RunFailed(f"{options} to host {server}: {report['errors']}")
    return int(report["verified_bytes"])


def against(other: Variant, loss_percent: int) -> Scenario:
    def run(lab: Lab) -> dict[str, float]:
        with Lab(other, host=2) as peer:
            lab.setup(f"pair_setup 1; perf_serve 1; drop_arrivals {loss_percent}")
            peer.setup(f"pair_setup 2; perf_serve 2; drop_arrivals {loss_percent}")
            verified = sum(
                verified_bytes(client, server, f"--op {operation} {TRAFFIC}")
                for operation in OPERATIONS
                for client, server in ((lab, 2), (peer, 1))
            )
            figures = {"verified": verified / 2**20}
            if other.module:
                figures["extended"] = lab.number("counter 1 rx_extended_packets")
            else:
                figures["valid by scapy"] = lab.number("judge_own_packets")
            return figures

    packets = Figure("extended" if other.module else "valid by scapy", "packets", at_least=20)
    figures = [Figure("verified", "MiB", at_least=9), packets]
    return Scenario(f"interop/{other.name}/loss-{loss_percent}", run, figures, [ENGINE], pair=True)


SCENARIOS = [against(other, loss) for other in (STOCK, RXEFLOW, ENGINE) for loss in (0, 1)]
