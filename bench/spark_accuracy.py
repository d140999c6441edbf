"""Compares weir predict, and each finding's gain, with real reruns on Spark.

Usage: ./dev bench spark_accuracy [record|score]    Both by default.
`record` runs what the cache lacks. WEIR_CALIBRATION may name a calibration for the TPC-H queries.
"""

import os
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.support.harness import (
    ask_weir,
    choose,
    error_percent,
    finish,
    heading,
    percent_true,
    row,
    write_table,
)
from lab import CACHE
from lab.processes import Words
from lab.spark.logs import RUNS, job_span_s, record

SHAPES = ["waves", "tail", "pipeline", "diamond", "gaps", "concurrent", "threads", "iterative"]
QUERIES = ["q1", "q3", "q5", "q10", "q12", "q18"]
REPEATS = (1, 2, 3)
# Each cause's slots, and by how many percent the promised gain may fall short.
CAUSES = dict.fromkeys(["straggler", "skew", "driver", "gc", "retry"], (4, 15))
CAUSES |= {"tiny": (4, 35), "idle": (8, 15), "spill": (2, 75), "shuffle": (2, 60)}
# The optimising compiler would hold a core for minutes, which short queries take for contention.
QUICK_JIT = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"}


def record_all() -> None:
    planted = [f"{job}{twin}.{n}" for twin in ("", "-cured") for job, (n, _) in CAUSES.items()]
    planted += ["chain.16", "chain-halved.16", "chain-bulky-halved.16"]
    shapes = [f"{shape}.{slots}" for slots in (1, 2, 4, 8, 16) for shape in SHAPES]
    for repeat in REPEATS:
        record(RUNS / "planted", (f"{run}.{repeat}" for run in planted))
        record(RUNS / "shapes", (f"{run}.{repeat}" for run in shapes))
    for placement in ("local", "executors"):
        for slots in (1, 2, 4):
            runs = (f"{placement}-{query}.{slots}.{n}" for n in REPEATS for query in QUERIES)
            record(RUNS / "tpch", runs, env=os.environ | QUICK_JIT)


class Run(NamedTuple):
    log: Path
    job: str
    slots: int
    repeat: int
    span_s: float


def runs_in(pattern: str) -> list[Run]:
    named = ((log, log.name.split(".")) for log in sorted(RUNS.glob(pattern)))
    return [Run(log, job, int(slots), int(n), job_span_s(log)) for log, (job, slots, n) in named]


class Prediction(NamedTuple):
    job: str
    repeat: int
    from_slots: int
    to_slots: int
    real_s: float
    predicted_s: float
    low_s: float
    high_s: float
    linear_s: float


def predict_each(runs: list[Run], *flags: Words) -> Iterator[Prediction]:
    """Each run predicts the same repeat of its job on the other numbers of slots."""
    for run in runs:
        same = (other for other in runs if (other.job, other.repeat) == (run.job, run.repeat))
        real_s = {other.slots: other.span_s for other in same if other is not run}
        if not real_s:
            continue
        answer = ask_weir("predict", run.log, *flags, "--cores", ",".join(map(str, real_s)))
        predicted = {one["cores"]: one for one in answer["predictions"]}
        for slots in real_s:
            yield Prediction(
                job=run.job,
                repeat=run.repeat,
                from_slots=run.slots,
                to_slots=slots,
                real_s=real_s[slots],
                predicted_s=predicted[slots]["response_time_s"],
                low_s=predicted[slots]["low_s"],
                high_s=predicted[slots]["high_s"],
                linear_s=run.span_s * run.slots / slots,
            )


def inside_range(predictions: list[Prediction]) -> float:
    return percent_true([one.low_s <= one.real_s <= one.high_s for one in predictions])


class Floors(NamedTuple):
    """In percent."""

    median: float
    worst: float
    inside: float
    width: float


def report_set(
    title: str, pattern: str, floors: Floors, *flags: Words, goals: tuple[str, str] = ("x < 10", "")
) -> list[Prediction]:
    runs = runs_in(pattern)
    predictions = list(predict_each(runs, *flags))
    errors = [abs(error_percent(one.predicted_s, one.real_s)) for one in predictions]
    widths = [100 * (one.high_s - one.low_s) / one.predicted_s for one in predictions]
    heading(f"{title} ({len(predictions)} predictions)")
    row("median error", median(errors), "%", f"x < {floors.median}", goals[0])
    row("worst error", max(errors), "%", f"x < {floors.worst}", goals[1])
    row("reruns inside the range", inside_range(predictions), "%", f"x >= {floors.inside}")
    row("median width of the range", median(widths), "%", f"x < {floors.width}")
    linear = [abs(error_percent(one.linear_s, one.real_s)) for one in predictions]
    row("linear scaling: median error", median(linear), "%")
    row("linear scaling: worst error", max(linear), "%")
    twins = [(a, b) for a, b in combinations(runs, 2) if (a.job, a.slots) == (b.job, b.slots)]
    if noise := [abs(error_percent(later.span_s, first.span_s)) for first, later in twins]:
        row("two reruns: median difference", median(noise), "%")
        row("two reruns: worst difference", max(noise), "%")
    return predictions


class Gain(NamedTuple):
    cause: str
    repeat: int
    promised_s: float
    real_s: float


def promised_gain_s(run: Run) -> float:
    """That of the cause's finding, or 0. For the chain, that of making its stages twice as fast."""
    if run.job == "chain":
        now, faster = (
            ask_weir("predict", run.log, "--cores 16", flag)["predictions"][0]["response_time_s"]
            for flag in ("", "--speedup chain=2")
        )
        return now - faster
    kinds = ("tiny", "scheduling") if run.job == "tiny" else run.job
    findings = ask_weir("explain", run.log)["findings"]
    return next((one["gain_s"] for one in findings if one["kind"].startswith(kinds)), 0) or 0


def report_gain(cause: str, slots: int, shortfall: float) -> list[Gain]:
    gains = []
    for run in runs_in(f"planted/{cause}.{slots}.*"):
        twin = f"{cause}-{'halved' if cause == 'chain' else 'cured'}.{slots}.{run.repeat}"
        real_s = run.span_s - job_span_s(run.log.with_name(twin))
        gains.append(Gain(cause, run.repeat, promised_gain_s(run), real_s))
    promised_s, real_s = median(g.promised_s for g in gains), median(g.real_s for g in gains)
    label = f"{cause}: {promised_s:.2f} s against {real_s:.2f} s"
    floor = f"x > -{shortfall} && x < 15"
    row(label, error_percent(promised_s, real_s), "%", floor, goal="x > -15 && x < 15")
    return gains


def score() -> None:
    # Each TPC-H log is cut out of a longer one, whose earlier tasks would count as missing.
    host: list[Words] = ["--from +0s --host-cores", len(os.sched_getaffinity(0))]
    if calibration := os.environ.get("WEIR_CALIBRATION"):
        host += ["--calibration", Path(calibration)]
    floors, goals = Floors(median=2, worst=18, inside=80, width=8), ("x < 3", "x <= 12")
    predictions = report_set("Waiting-bound jobs, 1 to 16 slots", "shapes/*", floors, goals=goals)
    floors = Floors(median=11, worst=70, inside=60, width=50)
    predictions += report_set("TPC-H, 1 to 4 threads", "tpch/local-*", floors, *host)
    floors = Floors(median=24, worst=100, inside=25, width=45)
    predictions += report_set("TPC-H, 1 to 4 executors", "tpch/executors-*", floors, *host)
    heading("All predictions")
    inside = inside_range(predictions)
    row("reruns inside the range", inside, "%", "x >= 65 && x <= 97", goal="x >= 75 && x <= 95")

    heading("Promised gain against the twin's real gain (medians of the repeats)")
    gains = report_gain("chain", 16, 15)
    for cause, (slots, shortfall) in CAUSES.items():
        gains += report_gain(cause, slots, shortfall)
    write_table(CACHE / "spark/accuracy.tsv", Prediction._fields, predictions)
    write_table(CACHE / "spark/gains.tsv", Gain._fields, gains)
    heading(f"Every row is in {CACHE}/spark/accuracy.tsv and {CACHE}/spark/gains.tsv")
    finish()


if __name__ == "__main__":
    steps = choose(["record", "score"], sys.argv[1:])
    if "record" in steps:
        record_all()
    if "score" in steps:
        score()
