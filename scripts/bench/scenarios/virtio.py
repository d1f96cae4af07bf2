# SPDX-License-Identifier: GPL-2.0
"""Two guests on the real clock, so that a real driver and two kernels are in the path."""

import json
from dataclasses import replace

from ..lab import ENGINE, RXEFLOW, STOCK, Lab
from ..model import Figure, Scenario
from ..rivals import BBR, CUBIC, RIVALS, Traffic, percentile

# The emulator translates code when it first runs, so the warm-ups are long.
BULK = Traffic(warmup_ms=1000, duration_ms=2000)
PING = Traffic("ping", 64, warmup_ms=300, duration_ms=700)


def rival_figures(lab: Lab, peer: Lab) -> dict[str, float]:
    return {
        "goodput": sum(BULK.goodputs_mbps(lab, "2", "1", peer)),
        "round trip": percentile(PING.round_trips_us(lab, peer), 50),
    }


def client(traffic: Traffic, options: str) -> str:
    times = f"--warmup {traffic.warmup_ms}ms --duration {traffic.duration_ms}ms"
    return f'rxeflow-perf client "${{IP4[2]}}" -j --size {traffic.size} {times} {options}'


def rxe_figures(lab: Lab, peer: Lab) -> dict[str, float]:
    peer.sh("perf_serve 2")
    bulk = json.loads(lab.sh(client(BULK, "--op write")))
    ping = json.loads(lab.sh(client(PING, "--op send --depth 1")))
    return {"goodput": bulk["goodput_mbps"], "round trip": ping["latency_us"]["p50"]}


def two_guests(lab: Lab) -> dict[str, float]:
    with Lab(lab.variant, host=2) as peer:
        lab.setup("pair_setup 1")
        peer.setup("pair_setup 2")
        return rival_figures(lab, peer) if lab.variant.rival else rxe_figures(lab, peer)


SCENARIOS = [
    Scenario(
        "virtio/two-guests",
        two_guests,
        [Figure("goodput", "Mbit/s"), Figure("round trip", "us")],
        (STOCK, RXEFLOW, ENGINE, *RIVALS),
        pair=True,
    )
]
# The same between two real hosts.
BETWEEN_HOSTS = replace(SCENARIOS[0], name="hosts", variants=(STOCK, RXEFLOW, ENGINE, CUBIC, BBR))
