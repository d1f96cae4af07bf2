# SPDX-License-Identifier: GPL-2.0
"""The congestion controllers as flows come and go."""

from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING

from ..lab import RXEFLOW, STOCK, Lab, Variant
from ..model import Figure, Plot, Result, Scenario
from ..rivals import jain
from .congestion import CONTROLLERS, marking

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

EVERY_CONTROLLER = (RXEFLOW, *CONTROLLERS)
FLOWS = 4
STEP_MS = 500
# Flow N runs from step N for FLOWS steps, so they leave in the order that they came.
STEPS = 2 * FLOWS - 1
ROUND_TRIP_MS = 2
# Shares are fair once, over every stretch this long, each is this near their mean.
STRETCH_MS = 8
TOLERANCE = 0.2
FAIR_FOR_MS = 100
PLOT_BIN_MS = 20

# At 100 Mbit/s, full-sized transfers arrive only four times a second: too few for percentiles.
WORKLOAD = "--speed 100mbit --load 0.6 --scale 0.1 --duration 6s --qps 8 --timeout 60s"
FCT_FIGURES = [(size, name) for size in ("short", "long") for name in ("mean", "p99")]

# Delivered bytes for each flow and millisecond.
Timelines = Sequence[Sequence[int]]


def shares(timelines: Timelines, start_ms: int, length_ms: int) -> list[int]:
    """What each flow that runs at `start_ms` delivers from then on."""
    step = start_ms // STEP_MS
    running = timelines[max(step - FLOWS + 1, 0) : step + 1]
    return [sum(timeline[start_ms : start_ms + length_ms]) for timeline in running]


def settling_ms(timelines: Timelines, join_ms: int) -> int:
    """How long until shares turn fair and stay so. A whole step means never."""
    fair_since = 0
    for offset in range(STEP_MS - STRETCH_MS):
        delivered = shares(timelines, join_ms + offset, STRETCH_MS)
        mean = sum(delivered) / len(delivered)
        if any(abs(share - mean) >= TOLERANCE * mean for share in delivered):
            fair_since = offset + 1
        elif offset - fair_since >= FAIR_FOR_MS:
            return fair_since
    return STEP_MS


def join_and_leave(variant: Variant) -> Scenario:
    # Only RCC's rates are steady over a few round trips.
    timed = variant.name == "rcc"

    def run(lab: Lab) -> dict[str, float]:
        lab.setup(f"distant_incast_setup {FLOWS} {marking(lab)}")
        flows = " ".join(
            f"--flow from=${{IP4[{n + 1}]}},start={n * STEP_MS}ms,stop={(n + FLOWS) * STEP_MS}ms"
            for n in range(FLOWS)
        )
        # Small messages, since a timeline is no finer than they are.
        options = f"--size 2k --depth 64 --timeline 1ms --duration {STEPS * STEP_MS}ms {flows}"
        report = lab.perf("-", "$SINK", options)
        timelines = [flow["timeline_bytes"] for flow in report["flows"]]
        lab.details["timelines"] = timelines
        half_ms = STEP_MS // 2
        halves = [shares(timelines, step * STEP_MS + half_ms, half_ms) for step in range(STEPS)]
        values = {"goodput": report["goodput_mbps"], "least Jain": min(map(jain, halves))}
        if timed:
            slowest_ms = max(settling_ms(timelines, n * STEP_MS) for n in range(1, FLOWS))
            values["slowest join"] = slowest_ms / ROUND_TRIP_MS
        return values

    figures = [Figure("goodput", "Mbit/s"), Figure("least Jain", "")]
    if timed:
        figures.append(Figure("slowest join", "round trips", at_most=5))
    return Scenario(f"cc/join-leave/{variant.name}", run, figures, [variant])


def web_search(lab: Lab) -> dict[str, float]:
    lab.setup(f"incast_setup 8 {marking(lab)}")
    lab.sh("PERF_COMMAND=workload")
    times_us = lab.perf("$SENDERS", "$SINK", WORKLOAD)["fct_us"]
    return {f"{size} {name}": times_us[size][name] / 1000 for size, name in FCT_FIGURES}


def draw_join_and_leave(canvas: "Canvas", results: Sequence[Result]) -> None:
    canvas.set_figheight(8)
    rows = canvas.subplots(len(results), sharex=True, squeeze=False)[:, 0]
    for axes, variant, result in zip(rows, EVERY_CONTROLLER, results, strict=True):
        for details in result.details(variant.name)[:1]:
            for timeline in details["timelines"]:
                starts = range(0, STEPS * STEP_MS, PLOT_BIN_MS)
                bins = [sum(timeline[start : start + PLOT_BIN_MS]) for start in starts]
                rates = [delivered * 8 / PLOT_BIN_MS / 1000 or nan for delivered in bins]
                axes.plot([start / 1000 for start in starts], rates)
        axes.set(title=variant.name, ylabel="Mbit/s", ylim=(0, 100))
    rows[-1].set_xlabel("Seconds")
    canvas.suptitle("Four flows join and leave an emulated 100 Mbit/s port")


def draw_web_search(canvas: "Canvas", results: Sequence[Result]) -> None:
    variants = [variant.name for variant in (STOCK, *EVERY_CONTROLLER)]
    titles = {"short": "Up to 10 kB", "long": "From 100 kB"}
    for axes, (size, title) in zip(canvas.subplots(1, 2), titles.items(), strict=True):
        for name, offset in (("mean", -0.2), ("p99", 0.2)):
            times = [results[0].median(variant, f"{size} {name}") or nan for variant in variants]
            places = [index + offset for index in range(len(times))]
            axes.bar_label(axes.bar(places, times, 0.4, label=name), fmt="%.0f", fontsize=8)
        axes.set_xticks(range(len(variants)), variants)
        axes.set(title=title, ylabel="Completion time, ms", yscale="log")
        axes.legend()
    canvas.suptitle("Web-search sizes divided by 10, at 60% load on an emulated 100 Mbit/s port")


JOIN_AND_LEAVE = [join_and_leave(variant) for variant in EVERY_CONTROLLER]

SCENARIOS = [
    *JOIN_AND_LEAVE,
    Scenario(
        "cc/web-search",
        web_search,
        [Figure(f"{size} {name}", "ms") for size, name in FCT_FIGURES],
        [STOCK, *EVERY_CONTROLLER],
    ),
]

PLOTS = [
    Plot("join-leave", [scenario.name for scenario in JOIN_AND_LEAVE], draw_join_and_leave),
    Plot("web-search", ["cc/web-search"], draw_web_search),
]
