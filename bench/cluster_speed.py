"""Replays a day of 5,000 applications on 1,000 hosts, and then ten times as many of both.

The logs are generated and gzipped. The time is that of the whole command: reading them, the
replay on the recorded hosts, and the three behind a prediction and its range.

Usage: ./dev bench cluster_speed    The logs take 1 GB of disk.
"""

import gzip
import json
from functools import cache
from pathlib import Path
from random import Random

from bench.support import inputs
from bench.support.harness import (
    Cost,
    ask_weir,
    finish,
    heading,
    measure,
    row,
    write_json_lines,
)
from lab import CACHE, WEIR
from lab.processes import making, scratch

# Executors and the tasks of each of three stages; and how many of a hundred applications have them.
SIZES = {(2, 16): 40, (5, 80): 30, (10, 160): 20, (25, 400): 8, (100, 1600): 2}
SLOWER = 100  # Tasks then take from 5 s to 5 minutes.
MOMENTS = ("Timestamp", "Submission Time", "Completion Time", "Launch Time", "Finish Time")


def moved(members: inputs.Object, start_ms: int) -> inputs.Object:
    for key in members.keys() & MOMENTS:
        members[key] = start_ms + SLOWER * (members[key] - 1000 * inputs.START_S)
    if "Executor Run Time" in members:
        members["Executor Run Time"] *= SLOWER
        members["Executor CPU Time"] = 700_000 * members["Executor Run Time"]
        members["Shuffle Write Metrics"] = {"Shuffle Bytes Written": 10**8}
        members["Shuffle Read Metrics"] = {"Remote Bytes Read": 10**8}
    return members


@cache
def after_start(executors: int, tasks: int, start_ms: int) -> bytes:
    log = inputs.spark_log(jobs=1, stages=3, tasks=tasks, executors=executors)
    events = (
        json.loads(line, object_hook=lambda members: moved(members, start_ms))
        for line in log.read_text().splitlines()[1:]
    )
    return gzip.compress("".join(inputs.to_json(event) + "\n" for event in events).encode(), 1)


def day_of(applications: int) -> Path:
    """They arrive on the quarter hour, as a scheduler of workflows would start them."""
    folder = CACHE / f"generated/day-{applications}"
    if folder.exists():
        return folder
    random = Random(1)
    with making(folder) as partial:
        partial.mkdir(exist_ok=True)
        for at, size in enumerate(random.choices([*SIZES], [*SIZES.values()], k=applications)):
            start_ms = 1000 * (inputs.START_S + 900 * random.randrange(96))
            start = {"Event": "SparkListenerApplicationStart", "Timestamp": start_ms}
            line = inputs.to_json(start | {"App Name": f"job {at}", "App ID": f"app-{at}"}) + "\n"
            log = gzip.compress(line.encode()) + after_start(*size, start_ms)
            (partial / f"app-{at}.gz").write_bytes(log)
    return folder


def replay(applications: int, hosts: int) -> Cost:
    types = [{"name": "worker", "count": hosts, "cores": 8, "memory": "32GiB", "link": "10Gbit"}]
    cluster = write_json_lines(scratch() / "cluster", [{"hosts": types}])
    question = ("predict", day_of(applications), "--cluster", cluster, f"--hosts {0.8 * hosts:.0f}")
    heading(f"{applications:,} applications on {hosts:,} hosts, of which a fifth go")
    cost = measure(1, WEIR, *question, "--json")
    row("replayed", len(ask_weir(*question)["applications"]), floor=f"x == {applications}")
    return cost


def main() -> None:
    day = replay(5000, 1000)
    row("time", day.wall_s, "s", goal="x < 10")
    row("peak memory", day.peak_mb, "MB", floor="x < 1500", goal="x < 1000")
    larger = replay(50_000, 10_000)
    row("time grows", larger.wall_s / day.wall_s, "times", floor="x < 28", goal="x <= 12")
    row("memory grows", larger.peak_mb / day.peak_mb, "times", floor="x <= 12")
    finish()


main()
