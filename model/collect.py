"""Collects the runs that model/runs still lacks. Then model/train makes the model.

All of them take about an hour, on a machine with two cores that does nothing else. It needs
root and cgroup v1.

Usage: python3 -m model.collect [SECONDS]    Stops after so long; the same command carries on.
"""

import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from lab.hosts import Cluster, cluster
from lab.processes import Together
from model.cluster import Hardware as Host
from model.cluster import QueryCluster, build
from model.data_sets import RUNS

FOLDER = Path(os.environ.get("WEIR_RUNS") or RUNS)
UNSEEN_SHAPES = "4-way-join,5-way-join,filter-chain,nexmark"
Kind = tuple[Host, ...]


@dataclass(frozen=True)
class Lane:
    """A cluster, which takes each kind of hardware in turn. Training never sees the last kind."""

    heap_mb: int
    kinds: dict[str, Kind]
    rounds: int = 8
    cores: int = 1  # That its JVMs see.

    @property
    def unseen(self) -> str:
        return list(self.kinds)[-1]

    def start(self, hosts: Cluster) -> QueryCluster:
        has_delays = any(host.delay_ms for kind in self.kinds.values() for host in kind)
        flink = QueryCluster(hosts, self.heap_mb, self.cores, has_delays)
        flink.warm_up()
        return flink


# They run side by side, so their quotas together stay within the machine's two cores.
LANES = [
    Lane(2048, {
        "quarter": (Host(0.25),),
        "half": (Host(0.5),),
        "three-quarters": (Host(0.75),),
    }),
    Lane(512, {
        "sixth": (Host(0.17),),
        "third": (Host(0.33),),
        "eighth": (Host(0.125),),
    }),
    Lane(1024, {
        "pair": (Host(0.2), Host(0.2)),
        "thin-links": (Host(0.15, 10), Host(0.3, 40)),
        "unlike-pair": (Host(0.35, 25), Host(0.12, 100)),
    }),
    Lane(768, {
        "near": (Host(0.25, 100, 1), Host(0.15, 100, 1)),
        "far": (Host(0.17, 20, 15), Host(0.17, 20, 15)),
        "town": (Host(0.2, 50, 6), Host(0.24, 50, 6)),
    }),
    Lane(768, {
        "trio": (Host(0.15), Host(0.15), Host(0.15)),
        "mixed-trio": (Host(0.12, 100), Host(0.25, 15), Host(0.18, 100)),
        "unlike-trio": (Host(0.28, 60), Host(0.14, 60), Host(0.14, 12)),
    }),
]  # fmt: skip
WHOLE_MACHINE = Lane(2048, {"two-cores": (Host(2),), "one-core": (Host(1),)}, rounds=1, cores=2)


def batches(lane: Lane) -> Iterator[tuple[str, str, int, str]]:
    """A round's folders, kinds, numbers of runs and flags."""
    *seen, unseen = lane.kinds
    for kind in seen:
        yield "training", kind, 18, "--length 5s"
        yield "training", kind, 2, "--length 16s"
        yield "unseen-shapes", kind, 2, f"--length 6s --shapes {UNSEEN_SHAPES}"
    yield "unseen-hardware", unseen, 6, "--length 6s"
    yield "unseen-both", unseen, 3, f"--length 6s --shapes {UNSEEN_SHAPES}"


def fill(lane: Lane, number: int, hosts: Cluster, end_s: float) -> None:
    flink = None
    steps = list(batches(lane))
    wanted: Counter[Path] = Counter()
    # Each lane starts elsewhere, so that the largest hosts do not all come at once.
    for folder, kind, count, flags in (steps[2 * number :] + steps[: 2 * number]) * lane.rounds:
        file = FOLDER / folder / f"{kind}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        wanted[file] += count
        found = file.read_text().count("\n") if file.exists() else 0
        if found < wanted[file] and (left_s := int(end_s - time.monotonic())) > 10:
            seed = zlib.crc32(f"{folder} {kind} {found}".encode()) % 10**9
            own = f"--queries {wanted[file] - found} --seed {seed} --duration {left_s}s"
            flink = flink or lane.start(hosts)
            flink.collect(lane.kinds[kind], file, flags, own, "--degrees 1,2,3,4,6")


def main(limit_s: int = 86400) -> None:
    end_s = time.monotonic() + limit_s
    build()
    with ExitStack() as stack:
        clusters = [stack.enter_context(cluster(len(one.kinds[one.unseen]))) for one in LANES]
        with Together() as together:
            for number, hosts in enumerate(clusters):
                together.start(fill, LANES[number], number, hosts, end_s)
    with cluster(1) as hosts:
        fill(WHOLE_MACHINE, 0, hosts, end_s)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
