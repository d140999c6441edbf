"""Records the suite's jobs on hosts of a quarter core, with new executors for each run.

It leaves SET/JOB/RUN.zstd and a row of runs.tsv for each, and skips those that the folder has.
"""

import fcntl
import math
import shutil
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import CACHE
from lab.hosts import Cluster, cluster
from lab.processes import fail, is_newer, making, output, scratch
from lab.spark.logs import count_events, job_span_s
from lab.spark.standalone import JARS, QUICK_JVM, Driver, Standalone, archive_classes
from lab.spark.suite import JOBS, LINKS_MBIT, SETTINGS, TABLES, Job, has_inputs

_EXECUTOR_MB_PER_SLOT = 512
_HOST_MB_PER_SLOT = 1500  # Also for the worker, Python, and the page cache.
_WARM_UP_SCALE = 0.02
_HEAP = "spark.executor.memory"
_CLASSES = CACHE / "spark/executor.jsa"
_COLUMNS = ("set", "job", "hosts", "link", "scale", "repeat", "file", "seconds", "slots")


@dataclass(frozen=True)
class Run:
    job: Job
    hosts: int
    scale: float = 1
    repeat: int = 1
    slots: int = 1
    has_other_link: bool = False
    cores_per_slot: float = 0.25

    @property
    def side(self) -> str:
        return "held-out" if self.job.is_held_out else "development"

    @property
    def link_mbit(self) -> float:
        own = self.job.link_mbit
        return LINKS_MBIT[own != LINKS_MBIT[1]] if self.has_other_link else own

    @property
    def file(self) -> str:
        name = f"{self.hosts}h-{self.scale:g}x-{self.repeat}"
        name += f"-{self.link_mbit}mbit" if self.has_other_link else ""
        name += f"-{self.slots}slots" if self.slots > 1 else ""
        return f"{self.side}/{self.job.name}/{name}.zstd"


def plan() -> Iterator[Run]:
    """In an order that makes a part of it useful."""
    development = [job for job in JOBS.values() if not job.is_held_out]
    held_out = [job for job in JOBS.values() if job.is_held_out]
    for jobs in (development, held_out):
        yield from (Run(job, hosts) for job in jobs for hosts in (2, 6))
        yield from (Run(job, 3, scale) for scale in (1, 0.25) for job in jobs)
    for repeat in (2, 3):
        yield from (Run(job, hosts, repeat=repeat) for job in held_out for hosts in (2, 3, 6))
    for job in (JOBS["sort-receipts"], JOBS["merge-join"]):
        yield Run(job, 3, slots=2)
        yield from (Run(job, hosts, has_other_link=True) for hosts in (2, 3, 6))


def pasted(conf: str) -> dict[str, str]:
    return dict(word.split("=") for word in conf.split() if word != "--conf")


class Recorder:
    def __init__(self, hosts: Cluster) -> None:
        self._hosts = hosts.hosts
        self._spark = Standalone(hosts, slots=2)
        self._switch = hosts.switch
        self._driver = self._usual_driver = Driver(hosts.switch)
        self._logs = scratch() / "logs"
        self._logs.mkdir(exist_ok=True)

    def generate(self, scale: float) -> None:
        with self._application("inputs", 2, 1, "", {}):
            self._driver.order("generate", scale, list(TABLES))

    def warm_up(self) -> None:
        """Warms the driver, and archives the classes that an executor loads, for a faster start."""
        loaded = scratch() / "classes"
        with self._application("warm-up", 1, 2, f"-XX:DumpLoadedClassList={loaded}", {}):
            self._driver.order("open", _WARM_UP_SCALE)
            for name in JOBS:
                self._driver.order("run", name)
        if not is_newer(_CLASSES, JARS / "spark-lab.jar"):
            archive_classes(loaded, _CLASSES)

    def record(self, run: Run, log: Path) -> float:
        """Returns the seconds from the first job's submission to the last job's end."""
        java = f"-Xshare:on -XX:SharedArchiveFile={_CLASSES}"
        settings = run.job.settings | {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(self._logs),
            "spark.eventLog.rolling.enabled": "false",
        }
        heap = settings.get("spark.driver.memory")  # A JVM's heap is fixed as it starts.
        self._driver = Driver(self._switch, heap) if heap else self._usual_driver
        with self._application(run.job.name, run.hosts, run.slots, java, settings):
            self._driver.order("open", run.scale)
            if sum(len(host.pids()) > 1 for host in self._hosts) != run.hosts:
                fail(f"{run.file}: the executors do not have a host each")
            for host in self._hosts:
                memory_mb = math.inf if _HEAP in settings else _HOST_MB_PER_SLOT * run.slots
                host.limit(run.cores_per_slot * run.slots, memory_mb, run.link_mbit)
            self._driver.order("run", run.job.name)
        [written] = self._logs.glob("app-*.zstd")
        plain = scratch() / "plain"
        output("zstd --force -d", written, "-o", plain)
        if count_events(plain, "ExecutorAdded") != run.hosts:
            fail(f"{run.file}: an executor was lost")
        with making(log) as partial:
            shutil.move(written, partial)
        return job_span_s(plain)

    @contextmanager
    def _application(
        self, name: str, hosts: int, slots: int, java: str, settings: dict[str, str]
    ) -> Iterator[None]:
        java += f" {QUICK_JVM} -XX:ActiveProcessorCount={slots}"
        own = {
            "spark.master": self._spark.url,
            "spark.app.name": name,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.eventLog.enabled": "false",
            "spark.cores.max": str(hosts * slots),
            "spark.executor.cores": str(slots),
            _HEAP: f"{_EXECUTOR_MB_PER_SLOT * slots}m",
            # The archive is valid only for a class path that starts as its own did.
            "spark.executor.extraClassPath": str(JARS / "*"),
            "spark.executor.extraJavaOptions": java,
        }
        self._driver.order("start", own | SETTINGS | settings, hosts)
        yield
        for host in self._hosts:
            host.limit(math.inf, math.inf, math.inf)
        self._driver.order("stop")
        self._spark.await_idle()


@contextmanager
def _holding(locks: list[Path]) -> Iterator[None]:
    with ExitStack() as files:
        for lock in locks:
            fcntl.flock(files.enter_context(lock.open("a")), fcntl.LOCK_EX)
        yield
    time.sleep(0.3 if locks else 0)  # Those who waited get their turn.


def started(hosts: Cluster, scales: set[float], locks: list[Path]) -> Recorder:
    """With the inputs of those scales, and a warm driver."""
    with _holding(locks):
        recorder = Recorder(hosts)
    for scale in sorted({_WARM_UP_SCALE} | scales):
        if not has_inputs(scale):
            with _holding(locks):
                recorder.generate(scale)
    with _holding(locks):
        recorder.warm_up()
    return recorder


def main(arguments: list[str]) -> None:
    parser = ArgumentParser(prog="python3 -m lab spark-hosts", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", help="only the runs whose file has one of them")
    parser.add_argument("--lock", type=Path, action="append", default=[], help="held in each run")
    options = parser.parse_args(arguments)
    runs = [run for run in plan() if any(word in run.file for word in options.words or [""])]
    if not runs:
        fail(f"no run's file has one of {options.words}")
    if not (runs := [run for run in runs if not (options.folder / run.file).exists()]):
        return
    with cluster(max(run.hosts for run in runs)) as hosts:
        recorder = started(hosts, {run.scale for run in runs}, options.lock)
        for run in runs:
            with _holding(options.lock):
                began = time.monotonic()
                seconds = recorder.record(run, options.folder / run.file)
                _add_row(options.folder / "runs.tsv", run, seconds)
                print(f"{run.file}: {seconds:.1f} s of {time.monotonic() - began:.1f}", flush=True)


def _add_row(table: Path, run: Run, seconds: float) -> None:
    with table.open("a") as file:
        if file.tell() == 0:
            print(*_COLUMNS, sep="\t", file=file)
        size = (run.hosts, run.link_mbit, run.scale, run.repeat)
        print(run.side, run.job.name, *size, run.file, seconds, run.slots, sep="\t", file=file)
