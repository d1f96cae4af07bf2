# SPDX-License-Identifier: GPL-2.0
"""The congestion controllers in steady traffic. See selftests/lib/congestion.sh."""

from ..lab import RXEFLOW, STOCK, Lab, Variant
from ..model import Figure, Scenario
from ..rivals import RIVALS, Traffic, jain

CONTROLLERS = [
    Variant(name, settings=f"cc {name} speed 100mbit") for name in ("rogue", "dcqcn", "rcc")
]
BULK = "--size 16k --verify --warmup 300ms"
# Five drains of a delay-based controller.
SHORT = "--duration 1s"
# For a 99th percentile, and for shares to even out among many flows or without the module.
LONG = "--duration 3s"
MANY_FLOWS = 32
PHASE_POLLS = 10


def marking(lab: Lab) -> str:
    """DCQCN gets ports that mark, and the others only tail drop."""
    return "ecn" if "cc dcqcn" in lab.variant.settings else ""


def incast_figures(
    lab: Lab, sources: str, target: str, options: str = "", flows: int = 4
) -> dict[str, float]:
    if lab.variant.rival:
        rates = Traffic(size=16 * 1024).goodputs_mbps(lab, sources, target)
    else:
        duration = SHORT if lab.variant.module and flows < MANY_FLOWS else LONG
        report = lab.perf(sources, target, f"{BULK} {duration} {options}")
        rates = [flow["goodput_mbps"] for flow in report["flows"]]
    return {
        "goodput": sum(rates),
        "Jain": jain(rates),
        # From the first packet on, so the senders' start counts.
        "dropped": lab.number("dropped_percent $SINK"),
    }


def incast(senders: int) -> Scenario:
    def run(lab: Lab) -> dict[str, float]:
        lab.setup(f"incast_setup {senders} {marking(lab)}")
        return incast_figures(lab, "$SENDERS", "$SINK", flows=senders)

    figures = [
        Figure("goodput", "Mbit/s", at_least=88),
        Figure("Jain", "", at_least=0.95),
        Figure("dropped", "%", at_most=2),
    ]
    return Scenario(f"cc/incast-{senders}", run, figures, [STOCK, RXEFLOW, *CONTROLLERS, *RIVALS])


def standard_write(lab: Lab) -> dict[str, float]:
    lab.setup(f"incast_setup 4 {marking(lab)}")
    if lab.variant is RXEFLOW:
        lab.sh("host_set $SINK enable off")
    return incast_figures(lab, "$SENDERS", "$SINK")


def standard_read(lab: Lab) -> dict[str, float]:
    """The sink READs, so the data that DCQCN paces is responses."""
    lab.setup(f"incast_setup 4 {marking(lab)}")
    lab.sh("for n in 2 3 4; do perf_serve $n; done")
    flows = " ".join(f"--flow from=${{IP4[SINK]}},to=${{IP4[{n}]}}" for n in range(1, 5))
    return incast_figures(lab, "-", "1", f"--op read {flows}")


def probe(lab: Lab) -> dict[str, float]:
    lab.setup(f"incast_setup 5 {marking(lab)}")
    bulk = " ".join(f"--flow from=${{IP4[{n}]}}" for n in range(1, 5))
    small = "--flow from=${IP4[5]},op=send,size=512,interval=5ms"
    report = lab.perf("-", "$SINK", f"{BULK} {LONG} {bulk} {small}")
    latency_us = report["flows"][-1]["latency_us"]
    return {
        "p50": latency_us["p50"] / 1000,
        "p99": latency_us["p99"] / 1000,
        "goodput": report["goodput_mbps"],
    }


def two_bottlenecks(lab: Lab) -> dict[str, float]:
    lab.setup(f"two_bottlenecks_setup {marking(lab)}")
    report = lab.perf("-", 4, f'"${{FLOWS[@]}}" {BULK} {LONG}')
    # In a run of its own, since polling takes the one CPU from the traffic.
    lab.sh('perf_start traffic - 4 "${FLOWS[@]}" --size 16k; sleep 0.3')
    phases = [lab.sh("busiest 1 cc_phase; busiest 3 cc_phase").split() for _ in range(PHASE_POLLS)]
    lab.sh("perf_finish traffic")
    both, last_hop, *core = (flow["goodput_mbps"] for flow in report["flows"])
    return {
        "through both": both,
        "core only, each": sum(core) / len(core),
        "last hop only": last_hop,
        "classed rightly": 100 * phases.count(["in-network", "last-hop"]) / PHASE_POLLS,
    }


def beside_cubic(name: str, topology: str, ours_first: bool) -> Scenario:
    def run(lab: Lab) -> dict[str, float]:
        lab.setup(topology)
        lab.sh("spawn tcp-server iperf3 -s -B ${IP4[SINK]}; wait_until 10 is_listening 5201")
        tcp = "spawn tcp iperf3 -J -C cubic -B ${IP4[2]} -c ${IP4[SINK]} -t 7"
        ours = "perf_start ours 1 $SINK --size 16k --verify --warmup 2s --duration 4s"
        lab.sh(f"{ours}; sleep 0.5; {tcp}" if ours_first else f"{tcp}; sleep 0.5; {ours}")
        lab.sh("reap ours; reap tcp")
        # The whole seconds in which both have settled and neither has ended.
        rates = "[.intervals[3:5][].sum.bits_per_second] | add / length / 1e6"
        return {
            "ours": lab.number("perf_get .goodput_mbps ours"),
            "Cubic": lab.number(f"perf_get '{rates}' tcp"),
        }

    # To starve is to get less than a fifth of an equal share.
    figures = [Figure(flow, "Mbit/s", at_least=10) for flow in ("ours", "Cubic")]
    return Scenario(f"cc/cubic/{name}", run, figures, [RXEFLOW])


def late_join(lab: Lab) -> dict[str, float]:
    lab.setup("incast_setup 4")
    early = " ".join(f"--flow from=${{IP4[{n}]}}" for n in range(1, 4))
    late = "--flow from=${IP4[4]},start=1s"
    report = lab.perf("-", "$SINK", f"--size 16k --warmup 1200ms --duration 2s {early} {late}")
    return {"late flow": report["flows"][-1]["goodput_mbps"], "Jain": report["jain"]}


STANDARD_DCQCN = Variant("dcqcn", settings="cc dcqcn speed 100mbit recovery go-back-n")
STANDARD_FIGURES = [
    Figure("goodput", "Mbit/s", at_least=80),
    Figure("Jain", ""),
    Figure("dropped", "%"),
]

SCENARIOS = [
    incast(8),
    incast(32),
    Scenario("cc/standard/write", standard_write, STANDARD_FIGURES, [STOCK, STANDARD_DCQCN]),
    Scenario("cc/standard/read", standard_read, STANDARD_FIGURES, [STOCK, STANDARD_DCQCN]),
    Scenario("cc/standard/stock-sink", standard_write, STANDARD_FIGURES, [RXEFLOW]),
    Scenario(
        "cc/probe",
        probe,
        [Figure("p50", "ms"), Figure("p99", "ms", at_most=4), Figure("goodput", "Mbit/s")],
        [STOCK, RXEFLOW, *CONTROLLERS],
    ),
    Scenario(
        "cc/two-bottlenecks",
        two_bottlenecks,
        [
            Figure("through both", "Mbit/s", at_least=18),
            Figure("core only, each", "Mbit/s", at_least=18),
            Figure("last hop only", "Mbit/s", at_least=43),
            Figure("classed rightly", "% of polls", at_least=90),
        ],
        [CONTROLLERS[-1]],
    ),
    beside_cubic("ours-first", "incast_setup 2", ours_first=True),
    beside_cubic("cubic-first", "incast_setup 2", ours_first=False),
    beside_cubic("distant", "distant_incast_setup 2", ours_first=True),
    Scenario(
        "cc/late-join",
        late_join,
        [Figure("late flow", "Mbit/s", at_least=18), Figure("Jain", "", at_least=0.95)],
        [RXEFLOW],
    ),
]
