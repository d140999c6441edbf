"""Scores predictions for applications that share hosts against real reruns.

Usage: ./dev bench cluster_accuracy    The recordings take 7 minutes once, and need root.
Each scenario of a workload is predicted from the logs of each other one that lost no host.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.support.harness import (
    ask_weir,
    error_percent,
    finish,
    heading,
    percent_true,
    row,
    say,
    write_json_lines,
)
from lab import CACHE
from lab.processes import Words, output, scratch
from lab.spark import shared


class Case(NamedTuple):
    scenario: str
    name: str
    real_s: float
    error: float
    linear_error: float
    width: float
    is_inside: bool


def by_name(answer: Any) -> dict[str, Any]:
    return {application["name"]: application for application in answer["applications"]}


def cores_of(folder: Path) -> float:
    """A host that is lost on the way counts for half."""
    hosts = json.loads(folder.with_suffix(".json").read_text())["hosts"]
    lost = hosts[-1]["cores"] / 2 if folder.with_suffix(".lost").exists() else 0
    return float(sum(host["cores"] for host in hosts) - lost)


@cache
def cpu_s(folder: Path) -> float:
    """Of the tasks that succeeded."""
    lines = output("zstd --decompress --stdout", *folder.glob("app-*")).splitlines()
    ends = (json.loads(line) for line in lines if '"Task End Reason":{"Reason":"Success"' in line)
    return sum(end["Task Metrics"]["Executor CPU Time"] for end in ends) / 1e9


def cases_of(base: Path, rerun: Path, speed: float) -> Iterator[Case]:
    cluster = json.loads(rerun.with_suffix(".json").read_text())
    cluster["hosts"] = [host | {"speed": speed} for host in cluster["hosts"]]
    hosts: list[Words] = ["--cluster", write_json_lines(scratch() / "cluster", [cluster])]
    real = ask_weir("explain", rerun, *hosts)
    if (note := rerun.with_suffix(".lost")).exists():
        host, lost_at = note.read_text().split()
        hosts += ["--lose", f"{host}@+{float(lost_at) - real['origin_s']:.3f}s"]
    answer = ask_weir("predict", base, "--recorded-on", base.with_suffix(".json"), *hosts)
    for name, one in by_name(answer).items():
        real_s = by_name(real)[name]["recorded_s"]
        yield Case(
            f"{rerun.parent.name} {rerun.name}",
            name,
            real_s,
            error_percent(one["response_time_s"], real_s),
            error_percent(one["recorded_s"] * cores_of(base) / cores_of(rerun) / speed, real_s),
            one["high_s"] / one["low_s"],
            one["low_s"] <= real_s <= one["high_s"],
        )


def score(title: str, cases: list[Case]) -> None:
    heading(f"{title}: the median error of weir and of scaling by cores, and the part in the range")
    for scenario in dict.fromkeys(case.scenario for case in cases):
        own = [case for case in cases if case.scenario == scenario]
        errors = (median(abs(c.error) for c in own), median(abs(c.linear_error) for c in own))
        inside = percent_true([case.is_inside for case in own])
        say(f"  {scenario:40} {errors[0]:4.0f}% {errors[1]:4.0f}% {inside:4.0f}%")
    error = median(abs(case.error) for case in cases)
    linear = median(abs(case.linear_error) for case in cases)
    heading(f"{len(cases)} predictions for {len({case.scenario for case in cases})} scenarios")
    row("median error", error, "%", floor="x < 25", goal="x <= 10")
    row("median error of scaling by cores", linear, "%")
    row("  weir's, beside that", error / linear, "times", goal="x <= 0.5")
    row("in the range", percent_true([case.is_inside for case in cases]), "%", goal="x >= 85")
    row("the range's high end over its low, at the median", median(c.width for c in cases), "times")


def main() -> None:
    pairs = []
    for workload, (_, scenarios) in shared.WORKLOADS.items():
        folder = CACHE / "spark/shared" / workload
        shared.record(workload, folder)
        bases = [folder / one.name for one in scenarios if not one.loss_s]
        pairs += [(b, folder / one.name) for one in scenarios for b in bases if b.name != one.name]
    score("As configured", [case for pair in pairs for case in cases_of(*pair, 1)])
    # A virtual machine's cores change speed from minute to minute, which no cluster file tells.
    speeds = [cpu_s(base) / cpu_s(rerun) for base, rerun in pairs]
    score(
        f"With the speed that each rerun's CPU time shows, {min(speeds):.2f} to {max(speeds):.2f}",
        [
            case
            for pair, speed in zip(pairs, speeds, strict=True)
            for case in cases_of(*pair, speed)
        ],
    )
    finish()


main()
