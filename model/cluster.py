"""Flink on hosts of the lab. Its JVMs stay warm while the hosts' hardware changes."""

import json
import math
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from tempfile import mkdtemp

from lab import ROOT, WEIR
from lab.hosts import Cluster, Host
from lab.processes import Words, output, run, scratch, wait_for
from lab.relay import Relay
from lab.servers import Server

JAR = ROOT / "build/weir-queries.jar"
FLINK = ROOT / "build/weir-queries-flink"
SLOTS = 8
_DATA_PORT, _RELAY_PORT = 7000, 7001
# Whatever a running job can feel is left at Flink's default. These shorten the time between jobs.
_SETTINGS = f"""
    taskmanager.numberOfTaskSlots={SLOTS} taskmanager.load-balance.mode=SLOTS
    taskmanager.network.request-backoff.initial=10 slotmanager.requirement-check.delay=1ms
    classloader.resolve-order=parent-first metrics.fetcher.update-interval=1h
    jobstore.max-capacity=4 taskmanager.cpu.cores=1 taskmanager.data.bind-port={_DATA_PORT}
    taskmanager.memory.task.heap.size=256m taskmanager.memory.task.off-heap.size=0
    taskmanager.memory.network.min=128m taskmanager.memory.network.max=128m
    taskmanager.memory.managed.size=512m taskmanager.memory.framework.heap.size=128m
    taskmanager.memory.framework.off-heap.size=128m taskmanager.memory.jvm-metaspace.size=256m
    taskmanager.memory.jvm-overhead.min=192m taskmanager.memory.jvm-overhead.max=192m
"""
_JAVA = """java -XX:MaxDirectMemorySize=1g -XX:-UseDynamicNumberOfCompilerThreads
    --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
    -Dorg.slf4j.simpleLogger.defaultLogLevel=error"""


@dataclass(frozen=True)
class Hardware:
    """Of one host. `cores` is its CPU quota. Up to 1, weir is told of one core of that speed."""

    cores: float
    link_mbit: float = 1000
    delay_ms: float = 0

    def described(self, name: str, heap_mb: int) -> dict[str, object]:
        count = math.ceil(self.cores)
        return {
            "name": name,
            "cores": count,
            "speed": self.cores / count,
            "memory": f"{heap_mb}MiB",
            "link": f"{self.link_mbit}Mbit/s",
            "delay": f"{self.delay_ms}ms",
        }


class QueryCluster:
    """The JobManager on the switch, and a TaskManager on each host. It lasts as the hosts do."""

    def __init__(
        self, hosts: Cluster, heap_mb: int, cores: int = 1, has_delays: bool = False
    ) -> None:
        self._switch, self._hosts, self._heap_mb = hosts.switch, hosts.hosts, heap_mb
        self._folder = Path(mkdtemp(dir=scratch()))
        self._url = f"http://{hosts.switch.address}:8081"
        (self._folder / "config.yaml").touch()
        main = "entrypoint.StandaloneSessionClusterEntrypoint"
        self._start(hosts.switch, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx600m", main)
        self._relays = [Relay(host, _RELAY_PORT, _DATA_PORT) for host in self._hosts if has_delays]
        port = f"taskmanager.data.port={_RELAY_PORT if has_delays else _DATA_PORT}"
        java = f"-Xms{heap_mb}m -Xmx{heap_mb}m -XX:ActiveProcessorCount={cores}"
        managers = [
            self._start(h, java, "taskexecutor.TaskManagerRunner", port) for h in self._hosts
        ]
        wait_for(300, "the TaskManagers", lambda: self._registered() == len(managers))
        for manager in managers:
            _free_compilers(manager.process.pid, hosts.switch)

    def describe(self, hardware: tuple[Hardware, ...]) -> list[dict[str, object]]:
        pairs = zip(self._hosts, hardware, strict=True)
        return [one.described(host.address, self._heap_mb) for host, one in pairs]

    def warm_up(self) -> None:
        """On hosts without limits, so that the JVMs compile what all queries share."""
        flags = "--queries 18 --seed 999 --length 2s --degrees 2,3"
        self._collect(tuple(Hardware(0.25) for _ in self._hosts), self._folder / "warm", flags)

    def collect(self, hardware: tuple[Hardware, ...], file: Path, *flags: Words) -> None:
        """Runs weir model collect."""
        for at, (host, one) in enumerate(zip(self._hosts, hardware, strict=True)):
            host.limit(cores=one.cores, link_mbit=one.link_mbit)
            if self._relays:
                self._relays[at].delay_s = one.delay_ms / 1000
        self._collect(hardware, file, *flags)

    def _collect(self, hardware: tuple[Hardware, ...], file: Path, *flags: Words) -> None:
        machines = self._folder / "machines.json"
        machines.write_text(json.dumps({"machines": self.describe(hardware)}))
        on_it = ("--cluster", self._url, "--jar", JAR, "--hardware", machines, "--warm-up 0")
        command = (WEIR, "model collect -o", file, *on_it, *flags)
        run(self._switch.enter, "env no_proxy=*", *command, stdout=DEVNULL)

    def _registered(self) -> int:
        ask = (self._switch.enter, "curl --silent --noproxy *", f"{self._url}/overview")
        return int(json.loads(output(*ask, ok=(0, 7)) or "{}").get("taskmanagers", 0))

    def _start(self, host: Host, java: str, main: str, own: str = "") -> Server:
        places = "jobmanager.bind-host taskmanager.bind-host taskmanager.host rest.bind-address"
        settings = [f"{place}={host.address}" for place in places.split()]
        settings += [
            f"{key}={self._switch.address}" for key in ("jobmanager.rpc.address", "rest.address")
        ]
        settings += [f"execution.checkpointing.dir={self._folder.as_uri()}"]
        settings += [*_SETTINGS.split(), *own.split()]
        return Server(
            "flink",
            host.enter,
            _JAVA,
            java,
            shlex.join([f"-Djava.io.tmpdir={self._folder}", "-cp", f"{JAR}:{FLINK}/*"]),
            f"org.apache.flink.runtime.{main} --configDir",
            self._folder,
            shlex.join(f"-D{setting}" for setting in settings),
        )


def _free_compilers(pid: int, unlimited: Host) -> None:
    """A job that has run for minutes compiles no more, so compiling must not use up the quota."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError):
            if "CompilerThre" in (thread / "comm").read_text():
                unlimited.take_thread(int(thread.name))


def build() -> None:
    output(ROOT / "adapters/queries/build")
