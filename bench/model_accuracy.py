"""Scores the built-in model on the recorded runs, beside its baselines. It needs no Flink.

Usage: ./dev bench model_accuracy [scores|curves]
"""

import sys
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from bench.support.harness import (
    ask_weir,
    choose,
    finish,
    heading,
    percent_true,
    row,
    say,
    write_json_lines,
)
from lab import WEIR
from lab.processes import output, scratch
from model.data_sets import RUNS, is_overloaded, measured_runs

TRAINING = sorted(RUNS.glob("training/*"))
UNSEEN = sorted(RUNS.glob("unseen-*/*"))
GROUPS = {"latency": "all", "throughput": "overloaded"}


def scores(evaluation: Any, label: str) -> list[Any]:
    """By method. Only a run that fell behind shows its capacity."""
    return [one[label] for one in evaluation["scores"] if one["group"] == GROUPS[label]]


def evaluate(title: str, *runs: Path) -> Any:
    heading(title)
    models = ("--model shipped --model", scratch() / "flat")
    say(output(WEIR, "model eval", *runs, "--model shipped --model flat", cwd=scratch()))
    return ask_weir("model eval", *runs, *models)


def report_scores() -> None:
    runs = measured_runs(*TRAINING, *UNSEEN)
    heading("The data set")
    row("runs with figures", len(runs))
    row("steady", sum(run["steady"] for run in runs), floor="x >= 2000")
    row("overloaded", percent_true([is_overloaded(run) for run in runs]), "%", floor="x >= 25")
    output(WEIR, "model train", RUNS / "training", "--hold-out 20% --flat -o", scratch() / "flat")
    for folder in sorted(RUNS.glob("unseen-*")):
        evaluate(folder.name, folder)
    evaluation = evaluate("All unseen runs", *UNSEEN)
    for label, name in (("latency", "latency"), ("throughput", "capacity")):
        own, flat, analytic, _ = scores(evaluation, label)
        row(f"{name}, median", own["median"], "q", "x <= 1.25", "x <= 1.15")
        row(f"{name}, 95th percentile", own["p95"], "q", "x <= 3.26", "x <= 2")
        for other, score, goal in (("analytic", analytic, "x <= 0.5"), ("flat", flat, "x < 1")):
            for key in ("median", "p95"):
                excess = (own[key] - 1) / (score[key] - 1)
                row(f"{name}, {key} above 1, over the {other} model's", excess, "x", goal=goal)
        row(f"{name} in the range", 100 * own["in_range"], "%", "x >= 80", "x >= 85 && x <= 95")


def report_curves() -> None:
    heading("By rule or at random: median q-errors on all unseen runs, the mean of three draws")
    runs = measured_runs(*TRAINING)
    for enumeration in ("rule", "random"):
        pool = [run for run in runs if run["enumeration"] == enumeration]
        for count in (45, 90, 180, 360, 720):
            errors: dict[str, list[float]] = {label: [] for label in GROUPS}
            for seed in range(3):
                some = write_json_lines(scratch() / "some", Random(seed).sample(pool, count))
                output(WEIR, "model train", some, f"--seed {seed} -o", scratch() / "model")
                evaluation = ask_weir("model eval", *UNSEEN, "--model", scratch() / "model")
                for label, medians in errors.items():
                    medians.append(scores(evaluation, label)[0]["median"])
            latency, capacity = map(mean, errors.values())
            say(f"  {enumeration:6} {count:4} runs: latency {latency:.3f}, capacity {capacity:.3f}")


if __name__ == "__main__":
    PARTS = {"scores": report_scores, "curves": report_curves}
    for part in choose(PARTS, sys.argv[1:]):
        PARTS[part]()
    finish()
