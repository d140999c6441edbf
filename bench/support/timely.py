"""Runs the Timely lab's jobs with keyed state, one process for each worker."""

import json
import math
import shutil
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import mkdtemp

from bench.support.harness import skip
from lab.hosts import Host
from lab.processes import Process, Words, fail, in_bash, output, scratch, start


@cache
def timely_lab() -> Path:
    if not shutil.which("cargo"):
        skip("Timely needs Rust's cargo")
    return Path(output(in_bash("lab/timely/common.sh", 'timely_build && printf %s "$timely_lab"')))


@dataclass
class Outcome:
    """Times are from the first round after the filling. A round has when it was due, and done."""

    fed: int
    results: int
    digest: str
    moved: tuple[float, float] | None
    rounds: list[tuple[float, float]]

    def worst_latency_s(self, from_s: float, to_s: float) -> float:
        return max(done - due for due, done in self.rounds if done >= from_s and due <= to_s)

    def rounds_per_s(self, from_s: float = 0, to_s: float = math.inf) -> float:
        times = [done for _, done in self.rounds if from_s <= done <= to_s]
        return (len(times) - 1) / (times[-1] - times[0])

    def is_exact(self, *job: Words) -> bool:
        """Whether one worker gives the same results, with its state in memory and at rest."""
        alone = "active=1 rate=0 cost=0 rescale=0 store= listen= seconds=inf"
        reference = in_threads(1, *job, alone, f"rounds={self.fed}")
        return self.results > 0 and (reference.results, reference.digest) == (
            self.results,
            self.digest,
        )


def in_threads(workers: int, *job: Words) -> Outcome:
    return Outcome(**json.loads(output(timely_lab(), "-w", workers, *job)))


def free_addresses(count: int) -> list[str]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{one.getsockname()[1]}" for one in sockets]
    for one in sockets:
        one.close()
    return addresses


class Job:
    """On those hosts, or as so many processes on this machine."""

    def __init__(self, hosts: int | Sequence[Host], *job: Words) -> None:
        self.folder = Path(mkdtemp(dir=scratch()))
        if isinstance(hosts, int):
            addresses, entries = free_addresses(hosts), [""] * hosts
        else:
            addresses = [f"{host.address}:2101" for host in hosts]
            entries = [host.enter for host in hosts]
        (self.folder / "hosts").write_text("\n".join(addresses))
        flags = (timely_lab(), "-h", self.folder / "hosts", "-n", len(addresses), "-p")
        self.processes: list[Process] = [
            start(enter, *flags, index, *job, stdout=DEVNULL if index else PIPE, stderr=PIPE)
            for index, enter in enumerate(entries)
        ]

    def finish(self) -> Outcome:
        said = [process.communicate() for process in self.processes]
        if any(process.returncode for process in self.processes):
            fail(f"the job has failed: {[process.returncode for process in self.processes]} {said}")
        return Outcome(**json.loads(said[0][0].splitlines()[-1]))
