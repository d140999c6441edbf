"""Sizes 20 queries of unseen shapes for unseen hosts, and runs each there on real Flink.

It then takes instances away, one at a time, for as long as the query keeps up. That needs root,
and an idle machine for eight minutes. Runs are kept, so it carries on where it stopped.
"""

import re
import threading
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from bench.support.harness import ask_weir, finish, heading, json_lines, row, say
from lab import CACHE, ROOT
from lab.hosts import Cluster, cluster
from lab.processes import Together
from model.cluster import SLOTS, QueryCluster, build
from model.collect import LANES, Kind
from model.data_sets import RUNS, measured_runs, share

FOLDER = CACHE / f"model-sizing-{zlib.crc32((ROOT / 'model/flink.model').read_bytes())}"
Degrees = dict[str, int]


@dataclass
class Case:
    flow: Path
    hosts: dict[str, Any]
    chosen: Degrees | None = None
    fewest: Degrees | None = None  # None if the chosen size falls behind.
    used: Kind = ()


class Runner:
    """Runs on so many hosts, one query at a time. Flink starts only if a run is lacking."""

    def __init__(self, hosts: Cluster) -> None:
        self._hosts = hosts
        self._flink: QueryCluster | None = None
        self._lock = threading.Lock()

    def sustains(self, flow: Path, hardware: Kind, degrees: Degrees) -> bool:
        """Whether it gets through 98% of its rate."""
        file = FOLDER / f"{flow.stem}-on-{len(hardware)}-{text(degrees, '-')}.jsonl"
        with self._lock:
            if not file.exists() or not json_lines(file):
                if not self._flink:
                    self._flink = QueryCluster(self._hosts, 768, has_delays=len(hardware) == 2)
                    self._flink.warm_up()
                flags = (f"--parallelism '{name}={degree}'" for name, degree in degrees.items())
                self._flink.collect(hardware, file, flow, *flags, "--length 6s")
        return any(share(run) >= 0.98 for run in measured_runs(file))


def need(run: Any, hosts: Kind) -> float:
    """How far its run shows that one instance of each operator, on the weakest host, is too few."""
    waits = re.search(r"wait: .*parallelism: (\d+)", run["flow"])
    busy = (run["busy_cores"] or 0) / min(host.cores for host in hosts)
    return max(busy, int(waits[1]) if waits else 0)


def choose_cases() -> list[Case]:
    """Of the runs that kept up, so that a size exists, the neediest. No prediction has a say."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    kinds = {lane.unseen: lane.kinds[lane.unseen] for lane in LANES}
    kept_up = [
        (run, hosts)
        for kind, hosts in kinds.items()
        for run in measured_runs(RUNS / f"unseen-both/{kind}.jsonl")
        if share(run) >= 0.99 and "sql: true" not in run["flow"]
    ]
    cases = []
    for run, hosts in sorted(kept_up, key=lambda pair: -need(*pair))[:20]:
        flow = FOLDER / f"{run['query']}.yaml"
        flow.write_text(run["flow"].partition("placement:")[0])
        cases.append(Case(flow, {f"host{at}": host for at, host in enumerate(hosts, 1)}))
    return cases


def text(degrees: Degrees, separator: str = " ") -> str:
    return separator.join(map(str, degrees.values()))


def try_out(case: Case, runners: dict[int, Runner]) -> None:
    def sustains(hardware: Kind, degrees: Degrees) -> bool:
        return runners[len(hardware)].sustains(case.flow, hardware, degrees)

    # Where weir finds no size, what it calls the closest is run.
    sizing = ask_weir("size", case.flow, f"--slots {SLOTS}", ok=(0, 3))
    degrees = case.chosen = {one["name"]: one["recommended"] for one in sizing["operators"]}
    case.used = tuple(case.hosts[name] for name in sizing["machines_used"])
    if not sustains(case.used, degrees):
        return
    ones = dict.fromkeys(degrees, 1)
    strongest = max(case.hosts.values(), key=lambda host: host.cores)
    degrees = ones if degrees != ones and sustains((strongest,), ones) else degrees
    for name in list(degrees):
        while degrees[name] > 1 and sustains(
            case.used, less := degrees | {name: degrees[name] - 1}
        ):
            degrees = less
    case.fewest = degrees


def try_all(cases: list[Case]) -> None:
    def work() -> None:
        for case in left:
            try_out(case, runners)

    build()
    left = iter(cases)
    with ExitStack() as stack:
        runners = {size: Runner(stack.enter_context(cluster(size))) for size in (1, 2, 3)}
        with Together() as together:
            for _ in range(6):
                together.start(work)


def main() -> None:
    cases = choose_cases()
    try_all(cases)
    heading("Sized queries on real Flink")
    ratios = []
    for case in cases:
        assert case.chosen
        size = f"  {text(case.chosen)} on {len(case.used)} of {len(case.hosts)} hosts"
        if case.fewest:
            say(f"{size} sustains; the fewest that do: {text(case.fewest)}")
            ratios.append(sum(case.chosen.values()) / sum(case.fewest.values()))
        else:
            say(f"{size} falls behind")
    row("queries", len(cases), floor="x == 20")
    row("that keep up", len(ratios), floor="x >= 17", goal="x == 20")
    row("on fewer hosts than it had", sum(len(one.used) < len(one.hosts) for one in cases))
    row("instances over the fewest, mean", mean(ratios), "x", floor="x < 1.5", goal="x <= 1.2")
    row("instances over the fewest, most", max(ratios), "x")
    finish()


if __name__ == "__main__":
    main()
