# SPDX-License-Identifier: GPL-2.0
"""New connections, and bounds and paths where the module must be no slower than stock rxe."""

from ..lab import Lab
from ..model import Figure, Scenario

QPS = 1500


def start_verbs(lab: Lab) -> None:
    lab.sh('source "$LIB/verbs.sh"; verbs_start')


def elapsed_ms(lab: Lab, statements: str) -> float:
    """Runs statements of rxeflow-verbs, which checks every byte and completion."""
    elapsed_us = lab.number(f'verbs "mark; {statements}"; echo "$VERBS_ELAPSED_US"')
    lab.sh("verbs_finish")
    return elapsed_us / 1000


def many_new_qps(lab: Lab) -> dict[str, float]:
    lab.setup("path_setup")
    start_verbs(lab)
    qps = f"0-{QPS - 1}"
    lab.sh(f"verbs 'reserve 64 128k 0; connect a{qps} b{qps} timeout=14 retry=6 depth=1'")
    return {"all READs": elapsed_ms(lab, f"read a{qps} 64 shuffled; wait")}


def beyond_max_flows(lab: Lab) -> dict[str, float]:
    lab.setup("path_setup")
    if lab.variant.module:
        lab.sh("host_set 2 max-flows 1")
    start_verbs(lab)
    lab.sh("verbs_introduce_hosts; verbs 'connect a0 b0'")
    return {"first SEND": elapsed_ms(lab, "send a0 64; wait")}


def silent_size_limit(lab: Lab) -> dict[str, float]:
    lab.setup("PATH_RATE=10mbit path_setup; router_drop r meta length gt 1090")
    return {"goodput": lab.perf(1, 2, "--verify --warmup 1s --duration 2s")["goodput_mbps"]}


SCENARIOS = [
    Scenario(
        f"connections/{QPS}-new-qps",
        many_new_qps,
        [Figure("all READs", "ms", at_most=2, of_stock=True)],
    ),
    Scenario(
        "connections/beyond-max-flows",
        beyond_max_flows,
        [Figure("first SEND", "ms", at_most=1.25, of_stock=True)],
    ),
    Scenario(
        "connections/silent-size-limit",
        silent_size_limit,
        [Figure("goodput", "Mbit/s", at_least=0.85, of_stock=True)],
    ),
]
