"""Reruns 21 jobs on 3 hosts with the configuration that `weir size` gives, and with a peer's.

The peer is NVIDIA's AutoTuner.
A run's cost is its time by its cores and heaps, where 9 GiB cost as much as a core.

Usage: ./dev bench spark_bill    It needs root, and about 15 minutes. Logs are cached.
"""

from dataclasses import replace
from statistics import median

from bench.support.harness import ask_weir, error_percent, finish, heading, row
from lab.hosts import cluster
from lab.spark.autotuner import autotuned
from lab.spark.everyday import EVERYDAY_JOBS
from lab.spark.logs import RUNS
from lab.spark.suite import LINKS_MBIT, Job
from lab.spark.suite_runs import Recorder, Run, pasted, started

FOLDER = RUNS / "bill"
HOSTS, SLOTS, CORES_PER_SLOT, SCALE = 3, 2, 0.28, 0.25
SIDES = ("own", "weir", "peer")
HEAP, PARTITIONS = "spark.executor.memory", "spark.sql.shuffle.partitions"
# The jobs take turns.
STARTS = {
    "Spark's defaults": {HEAP: "1g", PARTITIONS: "200"},
    "4 GiB a core": {HEAP: "8g", PARTITIONS: "200"},
    "8 GiB a core and 1,000 partitions": {HEAP: "16g", PARTITIONS: "1000"},
}
COMMON = {
    "spark.cores.max": str(HOSTS * SLOTS),
    "spark.executor.cores": str(SLOTS),
    # Spark samples memory every 10 s, which is about as long as these runs.
    "spark.executor.metrics.pollingInterval": "500",
}
NAMES = list(EVERYDAY_JOBS)


def start_of(name: str) -> str:
    return list(STARTS)[NAMES.index(name) % len(STARTS)]


def settings_of(name: str, side: str) -> dict[str, str]:
    own = COMMON | STARTS[start_of(name)]
    if side == "weir":
        return own | pasted(ask_weir("size", FOLDER / f"{name}.own")["conf"])
    return own | autotuned(FOLDER / f"{name}.own") if side == "peer" else own


def record(recorder: Recorder, job: Job, side: str) -> None:
    settings = settings_of(job.name, side)
    slots = int(settings["spark.executor.cores"])
    hosts = int(settings["spark.cores.max"]) // slots
    job = replace(job, settings=settings, link_mbit=LINKS_MBIT[1])
    run = Run(job, hosts, SCALE, slots=slots, cores_per_slot=CORES_PER_SLOT)
    recorder.record(run, FOLDER / f"{job.name}.{side}")


def seconds(name: str, side: str) -> float:
    return float(ask_weir("explain", FOLDER / f"{name}.{side}")["duration_s"])


def cost(name: str, side: str) -> float:
    run = ask_weir("predict", FOLDER / f"{name}.{side}")
    size = run["predictions"][0]
    gib_per_core = size["executor_memory_bytes"] / size["executor_cores"] / 2**30
    return float(seconds(name, side) * run["replay_check"]["cores"] * (1 + gib_per_core / 9))


def saving(name: str, side: str) -> float:
    return 100 * (1 - cost(name, side) / cost(name, "own"))


def main() -> None:
    runs = [(name, side) for name in NAMES for side in SIDES]
    if missing := [(name, side) for name, side in runs if not (FOLDER / f"{name}.{side}").exists()]:
        with cluster(HOSTS) as hosts:
            recorder = started(hosts, {SCALE}, [])
            for name, side in missing:
                record(recorder, EVERYDAY_JOBS[name], side)
    for start in STARTS:
        heading(f"From {start}")
        names = [name for name in NAMES if start_of(name) == start]
        row("weir's median saving", median(saving(name, "weir") for name in names), "%")
        row("the peer's", median(saving(name, "peer") for name in names), "%")
    heading(f"All {len(NAMES)} jobs")
    slower = [error_percent(seconds(name, "weir"), seconds(name, "own")) for name in NAMES]
    promised = [100 * ask_weir("size", FOLDER / f"{name}.own")["saving"] for name in NAMES]
    own, peers = (median(saving(name, side) for name in NAMES) for side in SIDES[1:])
    row("weir's median saving", own, "%", floor="x > 10", goal=f"x >= {max(30, 2 * peers):g}")
    row("what it promised", median(promised), "%")
    row("the peer's", peers, "%")
    row("median change of time", median(slower), "%", floor="x < 5")
    row("jobs over 5% slower", sum(change > 5 for change in slower), goal="x == 0")
    row("the worst", max(slower), "%")
    finish()


if __name__ == "__main__":
    main()
