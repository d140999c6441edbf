"""How each command's CPU time and memory grow from a usual input to one ten times as large.

What the program takes to start is left out. The inputs are generated, and cached (1 GB).

Usage: ./dev bench growth [TEXT]    With TEXT, only the inputs whose title holds it.
"""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from bench.support import shapes
from bench.support.harness import Cost, finish, heading, measure, measure_briefly, row
from bench.support.inputs import flink_recording, flow, spark_log, trace
from lab import WEIR
from lab.processes import output, scratch

# Sorting, and arrays that outgrow the processor's caches, make linear work a little over ten times.
# Quadratic work would make it 100.
FLOOR, GOAL = "x <= 28", "x <= 12"

# A command's @ stands for the input.
ON_RUNS = ["show @", "explain @ --json", "predict @ --cores 16,64", "size @ --deadline 1000h"]
ON_RUNS += ["diff @ @", "report @"]
ON_TRACES = ["show @", "explain @ --json", "diff @ @", "report @"]
ON_RECORDINGS = ["show @", "explain @", "size @", "predict @ --rate 5k/s", "report @"]


def history_of(samples: int) -> Path:
    """What the autoscaler keeps of a recording."""
    history = scratch() / f"history-{samples}"
    recording = flink_recording(samples=samples, operators=10, instances=8)
    output(WEIR, "autoscale", recording, "--history", history)
    return history


# For each title: how to make the input at n times its usual size, and the commands to run on it.
CASES: dict[str, tuple[Callable[[int], Path], list[str]]] = {
    "A Spark log: 100,000 and 1,000,000 tasks": (
        lambda n: spark_log(jobs=10, stages=1, tasks=10_000 * n, executors=25),
        ON_RUNS,
    ),
    "A Spark log: 5,000 and 50,000 stages in one job": (
        lambda n: spark_log(jobs=1, stages=5000 * n, tasks=4, executors=2),
        ON_RUNS,
    ),
    "A Spark log: 2,000 and 20,000 SQL queries": (
        lambda n: spark_log(jobs=2000 * n, stages=2, tasks=4, executors=2, sql=True),
        [*ON_RUNS, "explain @ --by query", "predict @ --by query"],
    ),
    "A Spark log: 1,000 and 10,000 executors, with 32 tasks each": (
        lambda n: spark_log(jobs=1, stages=2, tasks=16_000 * n, executors=1000 * n),
        ON_RUNS,
    ),
    **{
        f"A Spark log of {name}: 10 and 100 MB": (make, ON_RUNS)
        for name, make in (shapes.REAL_LOGS | {"lean jobs": shapes.LEAN_LOGS["lean jobs"]}).items()
    },
    "A folder: 2,000 and 20,000 logs": (lambda n: shapes.many_logs(2000 * n), ["explain @"]),
    "A zip: 200 and 2,000 logs": (lambda n: shapes.many_logs(200 * n, ".zip"), ["explain @"]),
    "A trace: 100,000 and 1,000,000 activities": (
        lambda n: trace(activities=100_000 * n, workers=48, operators=12),
        [*ON_TRACES, "explain @ --window 1s"],
    ),
    "A trace: 1,000 and 10,000 workers, with 30 activities each": (
        lambda n: trace(activities=30_000 * n, workers=1000 * n, operators=12),
        ON_TRACES,
    ),
    "A trace: 3,000 and 30,000 operators, with 10 activities each": (
        lambda n: trace(activities=30_000 * n, workers=48, operators=3000 * n),
        ON_TRACES,
    ),
    "A flow: 1,000 and 10,000 operators": (
        lambda n: flow(operators=1000 * n),
        ["show @", "predict @ --cores 8", "size @ --deadline 2h", "report @"],
    ),
    "A Flink recording: 1,000 and 10,000 samples": (
        lambda n: flink_recording(samples=1000 * n, operators=10, instances=8),
        [*ON_RECORDINGS, "autoscale @"],
    ),
    "A history: 1,000 and 10,000 samples": (
        lambda n: history_of(1000 * n),
        ["history @ --samples --last 1000000 --json"],
    ),
    "A Flink recording: 500 and 5,000 operators": (
        lambda n: flink_recording(samples=20, operators=500 * n, instances=4),
        ON_RECORDINGS,
    ),
    "A Flink recording: 500 and 5,000 instances of each operator": (
        lambda n: flink_recording(samples=20, operators=10, instances=500 * n),
        ON_RECORDINGS,
    ),
}


def cost_of(command: str, source: Path) -> Cost:
    page = ("-o", scratch() / "page.html") if command.startswith("report") else ()
    return measure_briefly(WEIR, command.replace("@", shlex.quote(str(source))), *page)


def compare(command: str, start: Cost, small: Cost, large: Cost) -> None:
    # What is under 10 ms or 4 MB is noise, and counts as that.
    time_growth = (large.cpu_s - start.cpu_s) / max(small.cpu_s - start.cpu_s, 0.01)
    memory_growth = (large.peak_mb - start.peak_mb) / max(small.peak_mb - start.peak_mb, 4)
    label = f"{command.replace(' @', '')}: {small.cpu_s:.2f} to {large.cpu_s:.2f} s"
    row(label, time_growth, "times", FLOOR, GOAL)
    row(f"  {small.peak_mb:.0f} to {large.peak_mb:.0f} MB", memory_growth, "times", "x <= 16", GOAL)


def main(wanted: str = "") -> None:
    start = measure(5, WEIR, "--version")
    for title, (make, commands) in CASES.items():
        if wanted in title:
            small, large = make(1), make(10)
            heading(title)
            for command in commands:
                compare(command, start, cost_of(command, small), cost_of(command, large))
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
