"""The autoscaler on jobs that mislead it, each beside a twin for which the opposite is right.

Usage: ./dev bench flink_twins [score] [PART...]

Each part takes two minutes on Flink 1.20.1. Periods are a fifth of the usual ones, or less.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench.support.flink import Autoscaler, decisions, keep, kept, run_in_turn, running, truth
from bench.support.harness import check
from lab.flink.cluster import QUICK, Cluster
from lab.processes import Together

DURATION_S = 110
CHANGE_S = 45
WINDOWS = "--interval 6s --warm-up 5s --scale-down-delay 20s --restart-time 2s --catch-up 2min"


def steady(_: float) -> float:
    return 1


def change(factor: float) -> Callable[[float], float]:
    return lambda second: factor if second >= CHANGE_S else 1


@dataclass
class Case:
    settings: str
    ends_at: range  # The right sizes.
    most_steps: int
    load: Callable[[float], float] = steady
    flags: str = ""


def exactly(size: int) -> range:
    return range(size, size + 1)


# With this delay, 30 s stand for an hour.
HOURS = "--interval 2s --warm-up 2s --scale-down-delay 5s"
TIMERS = "query=timers period=12 rate=55 publish=2"
WINDOW = "query=window period=9 rate=55 publish=2 state.backend.type=rocksdb"
SWINGING = "query=q1 rate=200 cost=0.3 convert=7"
PARTS = {
    "idle": {
        "async": Case("query=async rate=140 enrich=4", exactly(4), 0),
        "async-twin": Case("query=q1 rate=140 cost=0.05 convert=4", range(1, 3), 2),
        "async-short": Case("query=async rate=140 enrich=1", range(4, 6), 1),
        "stuck": Case("query=totals parallelism=4 rate=30 stuck=0", exactly(4), 0),
        "stuck-twin": Case("query=totals parallelism=4 rate=30", range(1, 4), 2),
        "capped": Case("query=q1 parallelism=2 rate=60 cost=0.01 trouble=cap by=30", exactly(2), 2),
        "capped-twin": Case("query=q1 parallelism=2 rate=60", range(6, 9), 1),
        "sparse": Case("query=q1 rate=0.05 cost=0.01 convert=4", range(1, 3), 2),
        "sparse-twin": Case("query=q1 rate=1 limit=0 convert=4", exactly(4), 0),
    },
    "periodic": {
        "timers": Case(TIMERS, exactly(2), 0),
        "timers-twin": Case(TIMERS, range(4, 7), 2, change(3)),
        "window": Case(WINDOW, range(4, 7), 1, change(3)),
        "window-twin": Case(WINDOW, exactly(2), 0),
        "swing": Case(
            SWINGING, range(6, 10), 1, lambda s: 1 + 0.3 * math.sin(math.tau * s / 30), HOURS
        ),
        "swing-twin": Case(SWINGING, range(3, 5), 2, change(0.5), HOURS),
    },
}


def run_case(flink: Cluster, name: str, case: Case) -> None:
    with running(flink, name, "checkpoint=2", case.settings) as job:
        flags = f"--duration {DURATION_S}s --max 12 {case.flags}"
        start_s, factor = time.monotonic(), 1.0
        with Autoscaler(name, job.url, flags, windows=WINDOWS) as weir:
            keep(f"{name}.start", time.time())
            while weir.process.poll() is None:
                if (wanted := case.load(time.monotonic() - start_s)) != factor:
                    job.order("load", f"times={wanted / factor}")
                    factor = wanted
                time.sleep(1)


def run_part(cases: dict[str, Case]) -> None:
    with Cluster(100, QUICK, version="1.20.1") as flink, Together() as together:
        for name, case in cases.items():
            together.start(run_case, flink, name, case)


def score_part(cases: dict[str, Case]) -> None:
    for name, case in cases.items():
        log, start_s = truth(name), kept(f"{name}.start")
        steps = decisions(name).of("rescale", "rollback")
        times = "".join(f", at {step['time_s'] - start_s:.0f} s" for step in steps)
        is_right = max(log.last.parallelism.values()) in case.ends_at
        check(f"{name}: {log.path}{times}", is_right and len(steps) <= case.most_steps)


if __name__ == "__main__":
    run_in_turn(
        {
            name: (partial(run_part, cases), partial(score_part, cases))
            for name, cases in PARTS.items()
        }
    )
