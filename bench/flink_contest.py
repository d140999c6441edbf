"""weir against Flink's own autoscaler, on the same eight jobs and loads.

Usage: python3 -m bench.flink_contest [score] [flink|weir]

Each part takes nine minutes, and needs root and cgroup v1. It runs one autoscaler twice on a host
of the lab: with its defaults, and with the settings that both get. Each instance computes, on 3% of
a core. Every duration is divided by SPEED, so a run stands for 80 minutes. Write no rule on these
loads.
"""

import atexit
import math
import shlex
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from subprocess import PIPE

from bench.support.flink import RESULTS, Autoscaler, choose_parts, keep, kept, truth
from bench.support.harness import finish, heading, row, say, skip
from lab import ROOT
from lab.flink.cluster import JVM, Cluster, build
from lab.hosts import cluster
from lab.processes import run, wait_for
from lab.servers import Server

SPEED = 20
MINUTES = 80
KIND = "contest-1.20.1"
LEAD_S = 8  # For which the jobs run before the autoscaler does, so that the JVM is warm.


def scaled(minutes: float) -> str:
    return f"{round(minutes * 60_000 / SPEED)}ms"


def stairs(*steps: tuple[float, float]) -> Callable[[float], float]:
    return lambda minute: [1, *(factor for start, factor in steps if minute >= start)][-1]


@dataclass
class Case:
    settings: str
    load: Callable[[float], float]  # From the minute to a factor on the rate.


# Each starts at the size that its first load needs. An instance takes about 100 records a second.
CASES = {
    "steps": Case(
        "query=wordcount rate=150 cost=0.3 split=2 count=4", stairs((14, 2.1), (41, 1.2), (60, 2.4))
    ),
    "cycle": Case(
        "query=q1 rate=300 cost=0.15 convert=5",
        lambda minute: 1 - 0.5 * math.sin(2 * math.pi * minute / 26),
    ),
    "bursts": Case(
        "query=q1 rate=200 cost=0.15 convert=3", lambda minute: 2.6 if minute % 21 >= 19 else 1
    ),
    "async": Case("query=async rate=130 enrich=4", stairs((19, 1.7), (52, 2.5))),
    "hot-key": Case("query=count rate=130 cost=0.25 hot=0.35 count=3", stairs((27, 1.6))),
    "state": Case(
        "query=count rate=200 cost=0.25 count=3 state.backend.type=rocksdb",
        lambda minute: 2.2 - 1.2 * abs(2 * minute / MINUTES - 1),
    ),
    "sql": Case("query=sql rate=200 cost=0.25 parallelism=3", stairs((12, 0.5), (44, 1.9))),
    "timers": Case(
        f"query=timers rate=200 cost=0.5 publish=3 period={2 * 60 / SPEED}", stairs((22, 1.6))
    ),
}

JOBS = f"core=0.03 poll=25 short-gauges=1 checkpoint={60 / SPEED} execution.buffer-timeout=25ms"
FLINK = f"""
    jobmanager.scheduler=adaptive pipeline.max-parallelism=120
    jobmanager.adaptive-scheduler.scaling-interval.min={scaled(0.5)}
    jobmanager.adaptive-scheduler.resource-stabilization-timeout={scaled(1 / 6)}
    metrics.fetcher.update-interval={scaled(1 / 6)} web.refresh-interval={scaled(1 / 20)}
    taskmanager.memory.segment-size=4kb taskmanager.memory.managed.size=2g
    taskmanager.network.memory.floating-buffers-per-gate=1
    taskmanager.network.memory.max-buffers-per-channel=2
"""

# In minutes. Both get the matched ones, and a band from 0.5 to 0.9.
MATCHED: dict[str, float] = {
    "warm-up": 3,
    "window": 3,
    "scale-down": 10,
    "catch-up": 10,
    "restart": 1,
    "lag": 0.5,
}
DURATIONS: dict[str, dict[str, float]] = {
    "flink-defaults": dict(zip(MATCHED, (5, 15, 60, 30, 5, 5), strict=True)),
    "weir-defaults": dict(zip(MATCHED, (0.5, 0.5, 10, 10, 1, 0.5), strict=True)),
    "flink-matched": MATCHED,
    "weir-matched": MATCHED,
}
FLINK_KEYS = {
    "warm-up": "stabilization.interval",
    "window": "metrics.window",
    "scale-down": "scale-down.interval",
    "catch-up": "catch-up.duration",
    "restart": "restart.time",
    "lag": "backlog-processing.lag-threshold",
}
WEIR_FLAGS = {
    "warm-up": "--warm-up",
    "window": "--interval",
    "scale-down": "--scale-down-delay",
    "catch-up": "--catch-up",
    "restart": "--restart-time",
    "lag": "--lag-threshold",
}


def flinks_autoscaler(entrant: str, url: str) -> Callable[[], object]:
    """Returns what starts it."""
    durations = {FLINK_KEYS[key]: minutes for key, minutes in DURATIONS[entrant].items()}
    durations["observed-true-processing-rate.lag-threshold"] = 0.5
    settings = [f"job.autoscaler.{key}={scaled(minutes)}" for key, minutes in durations.items()]
    if entrant.endswith("matched"):
        settings.append("job.autoscaler.target.utilization.boundary=0.2")
    source = ROOT / "lab/flink/autoscaler/FlinkAutoscaler.java"
    java = (JVM, "autoscaler -Dorg.slf4j.simpleLogger.log.org.apache.flink.autoscaler=info", source)
    server = Server(entrant, *java, url, scaled(1 / 6), *settings, stdin=PIPE)
    server.await_line("^ready")
    atexit.register(shutil.copy, server.log, RESULTS / f"{entrant}.log")
    return partial(print, file=server.process.stdin, flush=True)


def weirs_autoscaler(entrant: str, url: str) -> Callable[[], object]:
    flags = [f"{WEIR_FLAGS[key]} {scaled(minutes)}" for key, minutes in DURATIONS[entrant].items()]
    if entrant.endswith("matched"):
        flags.append("--activation 1 --utilization-min 0.5")
    return partial(Autoscaler, entrant, url, windows=" ".join(flags))


def compete(entrant: str) -> None:
    """Runs on a host."""
    flink = Cluster(160, FLINK, version=KIND)
    prepare = flinks_autoscaler if entrant.startswith("flink") else weirs_autoscaler
    begin = prepare(entrant, flink.url)
    for name in sorted(CASES, key=lambda name: name != "sql"):  # Its planner is slow to load.
        flink.order("submit", f"name={entrant}-{name}", JOBS, CASES[name].settings)
    logs = [partial(flink.truth, f"{entrant}-{name}") for name in CASES]
    wait_for(120, "the jobs", lambda: all(any(s.taken for s in log().seconds) for log in logs))
    time.sleep(LEAD_S)
    starts_s = {name: flink.truth(f"{entrant}-{name}").last.time_s for name in CASES}
    begin()
    start_s, factors = time.monotonic(), dict.fromkeys(CASES, 1.0)
    while (minute := (time.monotonic() - start_s) * SPEED / 60) < MINUTES:
        for name, case in CASES.items():
            if (factor := case.load(minute)) != factors[name]:
                flink.order("load", f"name={entrant}-{name} times={factor / factors[name]}")
                factors[name] = factor
        time.sleep(0.5)
    for name in CASES:
        log = flink.order("truth", f"name={entrant}-{name}")
        (RESULTS / f"{entrant}-{name}.truth").write_text(log)
    keep(f"{entrant}.starts", starts_s)


def run_part(autoscaler: str) -> None:
    build(KIND)
    build("autoscaler")
    for settings in ("defaults", "matched"):
        with cluster(1) as (_, [host]):
            command = f"{shlex.quote(sys.executable)} -m bench.flink_contest on-host"
            run(host.enter, command, f"{autoscaler}-{settings}")


@dataclass
class Result:
    rescales: float
    backlog_s: float  # The backlog, in seconds of the first rate, summed over each second.
    slot_s: float
    path: str = ""


def result(entrant: str, name: str) -> Result:
    start_s = kept(f"{entrant}.starts")[name]
    log = truth(f"{entrant}-{name}").between(start_s, start_s + MINUTES * 60 / SPEED)
    backlog_s = sum(second.backlog for second in log.seconds) / log.seconds[0].rate
    return Result(log.steps, backlog_s, log.slot_seconds, log.path)


def score() -> None:
    for settings in ("defaults", "matched"):
        heading(f"With {settings} settings: rescales, backlog-seconds and slot-seconds")
        results = {
            who: [result(f"{who}-{settings}", name) for name in CASES] for who in ("flink", "weir")
        }
        for i, name in enumerate(CASES):
            for who, ones in results.items():
                one = ones[i]
                figures = f"{one.rescales:3} {one.backlog_s:7.0f} {one.slot_s:6}"
                say(f"  {name:8} {who:6} {figures}   {one.path}")
        for label, field, floor, goal in (
            ("rescales", "rescales", "x < 2", "x <= 0.5"),
            ("backlog-seconds", "backlog_s", "x < 1.2", "x <= 0.5"),
            ("slot-seconds", "slot_s", "x < 1.6", "x <= 1"),
        ):
            flinks, weirs = (sum(getattr(one, field) for one in ones) for ones in results.values())
            row(f"{label}, {weirs:.0f} to {flinks:.0f}", weirs / flinks, "times", floor, goal)


if __name__ == "__main__":
    if sys.argv[1:2] == ["on-host"]:
        compete(sys.argv[2])
    else:
        to_run, _ = choose_parts({name: name for name in ("flink", "weir")})
        for part in to_run:
            run_part(part)
        if not all((RESULTS / f"{entrant}.starts").exists() for entrant in DURATIONS):
            skip("the scores need both parts")
        score()
        finish()
