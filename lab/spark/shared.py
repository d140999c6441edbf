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

from lab import CACHE
from lab.hosts import Cluster, Host, cluster
from lab.processes import is_newer, making, scratch, wait_for
from lab.spark.standalone import JARS, QUICK_JVM, Driver, Standalone, archive_classes

_SCALE = 0.25
_SLOTS = 2
_ARRIVAL_GAP_S = 1
_TABLES = ["documents", "records", "points", "links"]
_CLASSES = CACHE / "spark/shared/executor.jsa"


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
    name: str, hosts: int, cores: float = 0.5, link: float = 200, loss_s: float | None = None
) -> Scenario:
    return Scenario(name, [cores] * hosts, [link] * hosts, loss_s)


# In the first, memory lets a host take one executor, and applications queue. In the second, two
# executors share each host's cores and link.
WORKLOADS = {
    "queueing": (
        [
            Application("sort-records", 2, 1200),
            Application("word-count", 1, 1200),
            Application("k-means", 1, 1200),
        ],
        [
            _alike("4-hosts", 4, cores=0.4),
            _alike("4-hosts-one-lost", 4, cores=0.4, loss_s=7),
            _alike("3-hosts", 3),
            _alike("slower-cores", 3, cores=0.35),
            _alike("slower-links", 3, link=12),
            Scenario("one-slow-host", [0.5, 0.3, 0.5], [200] * 3),
            _alike("one-lost", 3, loss_s=6),
            _alike("2-faster-hosts", 2, cores=0.7),
        ],
    ),
    "crowding": (
        [
            Application("group-records", 2, 600),
            Application("page-rank", 2, 600),
            Application("logistic-regression", 1, 1000),
        ],
        [
            _alike("4-hosts", 4, cores=0.4),
            _alike("4-hosts-one-lost", 4, cores=0.4, loss_s=8),
            _alike("3-hosts", 3),
            _alike("slower-cores", 3, cores=0.35),
            _alike("slower-links", 3, link=12),
            _alike("2-faster-hosts", 2, cores=0.8),
            _alike("2-faster-hosts-slower-links", 2, cores=0.8, link=20),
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

    def _settings(self, application: Application, executors: int, java: str) -> dict[str, str]:
        return {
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
            "spark.executor.extraJavaOptions": f"{java} {QUICK_JVM} -XX:ActiveProcessorCount=1",
        }

    def _submit(self, index: int, executors: int) -> None:
        application = self._applications[index]
        java = f"-Xshare:on -XX:SharedArchiveFile={_CLASSES}"
        settings = self._settings(application, executors, java)
        self._drivers[index].order("submit", settings, application.job, _SCALE)

    def prepare(self) -> None:
        """Makes the inputs, and archives the classes that an executor loads, for a faster start."""
        [driver], [application], loaded = self._drivers, self._applications, scratch() / "classes"
        self._logs.mkdir()
        driver.order("start", self._settings(application, 1, ""), 1)
        driver.order("generate", _SCALE, _TABLES)
        driver.order("stop")
        settings = self._settings(application, 1, f"-XX:DumpLoadedClassList={loaded}")
        driver.order("submit", settings, application.job, _SCALE)
        archive_classes(loaded, _CLASSES)

    def _run(self, scenario: Scenario | None) -> float | None:
        """Returns when a host was lost. Without a scenario, it only warms the drivers."""
        shutil.rmtree(self._logs, ignore_errors=True)
        self._logs.mkdir()
        lost_at, began = None, time.monotonic()
        with ThreadPoolExecutor() as threads:
            runs = []
            for index, application in enumerate(self._applications):
                executors = application.executors if scenario else 1
                runs.append(threads.submit(self._submit, index, executors))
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


def prepare() -> None:
    if not is_newer(_CLASSES, JARS / "spark-lab.jar"):
        with cluster(1) as hosts:
            _Recorder(hosts, [Application("sort-records", 1, 1200)]).prepare()


def record(workload: str, folder: Path) -> None:
    """Leaves folder/SCENARIO for each of the workload's scenarios that is not there yet."""
    applications, scenarios = WORKLOADS[workload]
    if not (missing := [one for one in scenarios if not (folder / one.name).exists()]):
        return
    prepare()
    folder.mkdir(parents=True, exist_ok=True)
    with cluster(len(missing[0].cores)) as hosts:
        recorder = _Recorder(hosts, applications)
        recorder.warm_up()
        for scenario in missing:
            began = time.monotonic()
            recorder.record(scenario, folder / scenario.name)
            print(f"{workload} {scenario.name}: {time.monotonic() - began:.0f} s", flush=True)
