"""Records several Spark applications at once on hosts that they share.

Each scenario leaves a folder with the logs, and beside it a cluster file of the hosts as they were.
A host that is taken away stays away, so the scenarios go from more hosts to fewer.
"""

import json
import math
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab.hosts import Cluster, Host, cluster
from lab.processes import making, scratch, wait_for
from lab.spark.standalone import JARS, QUICK_JVM, Driver, Standalone
from lab.spark.suite import has_inputs
from lab.spark.suite_runs import CLASSES, started

BASE = "recorded"
_SCALE = 0.25
_SLOTS = 2
_ARRIVAL_GAP_S = 1


@dataclass(frozen=True)
class Application:
    job: str
    executors: int
    memory_mb: int  # A worker has 2,048.


@dataclass(frozen=True)
class Scenario:
    """Each host's cores and link. The last host may be lost, so long after the first arrival."""

    name: str
    cores: list[float]
    links_mbit: list[float]
    loss_s: float | None = None


def _alike(
    name: str, hosts: int, cores: float = 0.4, link: float = 200, loss_s: float | None = None
) -> Scenario:
    return Scenario(name, [cores] * hosts, [link] * hosts, loss_s)


# In the first, memory lets a host take one executor, and applications queue. In the second, two
# executors share each host's cores and link.
WORKLOADS = {
    "queueing": (
        [
            Application("sort-records", 2, 1200),
            Application("word-count", 2, 1200),
            Application("k-means", 1, 1200),
        ],
        [
            _alike("4-hosts", 4),
            Scenario("4-hosts-two-slow", [0.25, 0.4, 0.25, 0.4], [200] * 4),
            _alike("4-hosts-one-lost", 4, loss_s=7),
            _alike(BASE, 3),
            _alike("slower-cores", 3, cores=0.28),
            _alike("faster-cores", 3, cores=0.55),
            _alike("slower-links", 3, link=12),
            _alike("one-lost", 3, loss_s=6),
            _alike("2-hosts", 2),
        ],
    ),
    "crowding": (
        [
            Application("group-records", 3, 600),
            Application("page-rank", 2, 600),
            Application("logistic-regression", 1, 1000),
        ],
        [
            _alike(BASE, 4),
            _alike("slower-cores", 4, cores=0.28),
            _alike("slower-links", 4, link=12),
            Scenario("slower-cores-and-links", [0.33] * 4, [25] * 4),
            _alike("one-lost", 4, loss_s=8),
            _alike("3-hosts", 3),
            _alike("3-faster-hosts", 3, cores=0.55),
            _alike("2-faster-hosts", 2, cores=0.8),
        ],
    ),
}


def cluster_file(scenario: Scenario, hosts: list[Host]) -> str:
    types = [
        {"name": host.address, "cores": cores, "link": f"{link}Mbit"}
        | {"slots": _SLOTS, "memory": f"{_SLOTS}GiB"}
        for host, cores, link in zip(hosts, scenario.cores, scenario.links_mbit, strict=False)
    ]
    return json.dumps({"scheduler": "fifo", "storage": "local", "hosts": types})


class _Recorder:
    def __init__(self, hosts: Cluster, applications: list[Application]) -> None:
        self._hosts = list(hosts.hosts)
        self._applications = applications
        self._drivers = [Driver(hosts.switch) for _ in applications]
        self._spark = Standalone(hosts, _SLOTS)
        self._logs = scratch() / "shared-logs"

    def _submit(self, index: int, scale: float, executors: int) -> None:
        application = self._applications[index]
        java = f"-Xshare:auto -XX:SharedArchiveFile={CLASSES} {QUICK_JVM}"
        settings = {
            "spark.master": self._spark.url,
            "spark.app.name": application.job,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(self._logs),
            "spark.eventLog.rolling.enabled": "false",
            "spark.cores.max": str(executors),
            "spark.executor.cores": "1",
            "spark.executor.memory": f"{application.memory_mb}m",
            "spark.executor.extraClassPath": str(JARS / "*"),
            "spark.executor.extraJavaOptions": f"{java} -XX:ActiveProcessorCount=1",
        }
        self._drivers[index].order("submit", settings, application.job, scale)

    def _run(self, scenario: Scenario | None) -> float | None:
        """Returns when a host was lost. Without a scenario, it only warms the drivers."""
        shutil.rmtree(self._logs, ignore_errors=True)
        self._logs.mkdir()
        lost_at, began = None, time.monotonic()
        with ThreadPoolExecutor() as threads:
            runs = []
            for index, application in enumerate(self._applications):
                size = (_SCALE, application.executors) if scenario else (0.02, 1)
                runs.append(threads.submit(self._submit, index, *size))
                time.sleep(_ARRIVAL_GAP_S if scenario else 0)
            if scenario and scenario.loss_s:
                time.sleep(began + scenario.loss_s - time.monotonic())
                lost_at = time.time()
                self._hosts.pop().crash()
            for run in runs:
                run.result()
        for host in self._hosts:
            host.limit(math.inf, link_mbit=math.inf)
        wait_for(60, "the executors to end", lambda: all(len(h.pids()) == 1 for h in self._hosts))
        return lost_at

    def warm_up(self) -> None:
        self._run(None)

    def record(self, scenario: Scenario, folder: Path) -> None:
        while len(self._hosts) > len(scenario.cores):
            self._hosts.pop().crash()
        description = cluster_file(scenario, self._hosts)
        for host, cores, link in zip(self._hosts, scenario.cores, scenario.links_mbit, strict=True):
            host.limit(cores, link_mbit=link)
        lost = self._hosts[-1].address
        if lost_at := self._run(scenario):
            folder.with_suffix(".lost").write_text(f"{lost} {lost_at}\n")
        folder.with_suffix(".json").write_text(description)
        with making(folder) as partial:
            shutil.move(self._logs, partial)


def record(workload: str, folder: Path) -> None:
    """Leaves folder/SCENARIO for each of the workload's scenarios that is not there yet."""
    applications, scenarios = WORKLOADS[workload]
    if not (missing := [one for one in scenarios if not (folder / one.name).exists()]):
        return
    if not (has_inputs(_SCALE) and CLASSES.exists()):
        with cluster(2) as hosts:
            started(hosts, {_SCALE}, [])
    folder.mkdir(parents=True, exist_ok=True)
    with cluster(len(missing[0].cores)) as hosts:
        recorder = _Recorder(hosts, applications)
        recorder.warm_up()
        for scenario in missing:
            began = time.monotonic()
            recorder.record(scenario, folder / scenario.name)
            print(f"{workload} {scenario.name}: {time.monotonic() - began:.0f} s", flush=True)
