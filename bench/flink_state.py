"""State-aware sizing on real Flink: RocksDB jobs that are short of cache, and their twins.

Each job starts on one slot, overloaded. It runs again with the memory and the parallelism that
`weir size` advises. Plain DS2 divides the rate by what the one instance took, by the job's own log.
The rules were set on `uniform`, and on other settings of the other jobs.

Usage: ./dev bench flink_state [score] [PART...]
"""

import math
import re
import time
from functools import partial

from bench.support.flink import keep, kept, run_in_turn, running, truth
from bench.support.harness import ask_weir, check, heading, row
from lab.flink.cluster import JVM, Client, Job
from lab.flink.troubles import DIRECT_READS, ROCKSDB, STATE_METRICS, as_words, cluster_with_state
from lab.processes import Words, output, wait_for

STORE = f"{ROCKSDB} {STATE_METRICS}"

# Flink's version, and the job's settings.
SHORT = {
    "uniform": ("2.2.0", f"{STORE} {DIRECT_READS} rate=30000"),
    "skewed": (
        "1.20.1",
        f"{STORE} {DIRECT_READS} rate=30000 keys=200000 bytes=900 entropy=0.7 skew=1.7",
    ),
    "written": ("2.2.0", f"{STORE} {DIRECT_READS} rate=25000 keys=80000 bytes=1600 writes=0.04"),
}
TWINS = {
    "computing": ("2.2.0", f"{STORE} {DIRECT_READS} rate=2500 rounds=500000"),
    "heap": (
        "2.2.0",
        "rate=2500 rounds=500000 keys=10000 state.latency-track.keyed-state-enabled=true",
    ),
}


def await_filled(job: Job) -> None:
    def takes_records() -> bool:
        seconds = job.client.truth(job.name).seconds
        return bool(seconds and seconds[-1].parallelism)

    wait_for(120, f"the state of {job.name}", takes_records)


def size_overloaded(flink: Client, name: str, *settings: Words) -> None:
    with running(flink, f"state-{name}", "query=profiles", *settings) as job:
        await_filled(job)
        filled_s = flink.truth(job.name).last.time_s
        sizing = ask_weir("size --window 8s", job.url, ok=(0, 3))
    keep(f"state-{name}.json", {"sizing": sizing, "filled_s": filled_s})


def run_short(name: str) -> None:
    version, settings = SHORT[name]
    with cluster_with_state(version) as flink:
        size_overloaded(flink, name, settings)
    run_cured(name)


def run_cured(name: str) -> None:
    """One TaskManager has the slots and the managed memory of all that are advised."""
    version, settings = SHORT[name]
    sizing = kept(f"state-{name}.json")["sizing"]
    memory = as_words(sizing["memory_conf"])
    keep(f"state-{name}.mib", int(output(JVM, version, "weir.lab.MemoryCheck", memory)))
    cured = f"query=profiles parallelism={sizing['operators'][1]['recommended']}"
    count = sizing["task_managers"]
    managed_mib = count * int(re.findall(r"managed.size=(\d+)m", memory)[0])
    managed = f"taskmanager.memory.managed.size={managed_mib}m"
    with (
        cluster_with_state(version, managed, slots=2 * count) as flink,
        running(flink, f"state-{name}-cured", cured, settings) as job,
    ):
        await_filled(job)
        time.sleep(80)  # The cache fills from the disk, and then the backlog is worked off.
        keep(
            f"state-{name}-cured.json",
            ask_weir("size --window 4s --thread-dumps never --ignore state", job.url, ok=(0, 3)),
        )


def score_short(name: str) -> None:
    first = kept(f"state-{name}.json")
    sizing, cured = first["sizing"], truth(f"state-{name}-cured")
    # Before the thread dumps began.
    before = truth(f"state-{name}").between(first["filled_s"] + 2, first["filled_s"] + 9)
    ds2 = math.ceil(1 / before.pace)
    heading(f"RocksDB, short of cache: {name}")
    row("the part of its rate that one instance took", before.pace, floor="x < 0.9")
    row(f"slots, for each of plain DS2's {ds2}", sizing["slots"] / ds2, goal="x <= 0.5")
    row(
        "records taken for each that arrived, as advised",
        cured.last_seconds(8).pace,
        floor="x > 0.97",
    )
    row("backlog at the end", cured.last.backlog / cured.last.rate, "s", goal="x < 2")
    promised = sizing["operators"][1]["true_rate_per_instance"]
    found = kept(f"state-{name}-cured.json")["operators"][1]["true_rate_per_instance"]
    row("true rate, for each that was expected", found / promised, goal="x > 0.9")
    whole = f"process.size: {kept(f'state-{name}.mib')}m"
    check(f"Flink takes the memory setting, as {whole}", whole in sizing["memory_conf"])


def run_twin(name: str) -> None:
    version, settings = TWINS[name]
    with cluster_with_state(version) as flink:
        size_overloaded(flink, name, settings)


def score_twin(name: str) -> None:
    sizing = kept(f"state-{name}.json")["sizing"]
    heading(f"Its twin: {name}")
    check("gets no advice on memory", sizing["memory_conf"] is None and not sizing["findings"])
    row("instances", sizing["operators"][1]["recommended"], floor="x > 1")


run_in_turn(
    {name: (partial(run_short, name), partial(score_short, name)) for name in SHORT}
    | {name: (partial(run_twin, name), partial(score_twin, name)) for name in TWINS}
)
