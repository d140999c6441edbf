"""A Storm cluster, and a topology in Heron's simulator."""

import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from lab import ROOT
from lab.processes import output, scratch
from lab.servers import Server, get_json, http
from lab.topologies.catalog import Topology

JVM = ROOT / "lab/topologies/jvm"
REFRESH_S = 3
# Short queues bring back-pressure at once, and idle executors sleep rather than spin.
QUICK: dict[str, object] = {
    "topology.executor.receive.buffer.size": 64,
    "topology.message.timeout.secs": 2,
    "topology.acker.executors": 0,
    "topology.bolt.wait.progressive.level2.count": 1,
    "topology.bolt.wait.progressive.level3.sleep.millis": 4,
    "topology.spout.wait.progressive.level3.sleep.millis": 4,
    "topology.backpressure.wait.progressive.level2.count": 1,
    "topology.backpressure.wait.progressive.level3.sleep.millis": 4,
}


def storm_hooks(out: object) -> dict[str, object]:
    kinds = ("spout", "bolt", "backpressure")
    return {f"topology.{kind}.wait.strategy": "weir.hooks.storm.Wait" for kind in kinds} | {
        "topology.auto.task.hooks": ["weir.hooks.storm.Hook"],
        "topology.weir.trace": f"out={out}",
    }


def heron_hooks(out: object) -> str:
    return f"-Dtopology.auto.task.hooks=weir.hooks.twitter.Hook -Dtopology.weir.trace=out={out}"


def isolate() -> None:
    """Starts the script anew where there is only loopback, as Nimbus listens on all addresses."""
    if "WEIR_LAB_ISOLATED" not in os.environ:
        output(ROOT / "adapters/hooks/build")
        for engine in ("storm", "heron"):
            output(JVM, engine)
        script = 'ip link set lo up && WEIR_LAB_ISOLATED=1 exec "$@"'
        unshare = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh"]
        os.execvp("unshare", [*unshare, *sys.orig_argv])


def backlog_growth(truth_url: str, topology: Topology, span_s: float) -> float:
    """The greatest part of a spout's rate that it fails to take, by the topology's own count."""
    before, start_s = get_json(truth_url), time.monotonic()
    time.sleep(span_s)
    after, taken_s = get_json(truth_url), time.monotonic() - start_s
    return max(
        float(after[spout]["waiting"] - before[spout]["waiting"]) / taken_s / rate
        for spout, rate in topology.rates.items()
    )


class Storm(Server):
    """`environment` puts the client of this cluster on the PATH."""

    def __init__(self, refresh_s: int = REFRESH_S) -> None:
        temporary = Path(f"-Djava.io.tmpdir={scratch()}")
        super().__init__("storm", JVM, "storm", temporary, "weir.lab.storm.Cluster", refresh_s)
        self.url = self.await_line(r"^ready at (\S+)")
        self.environment = os.environ | {"PATH": f"{ROOT / 'lab/storm/bin'}:{os.environ['PATH']}"}

    def submit(self, topology: Topology, settings: Mapping[str, object] = QUICK) -> str:
        """Returns the URL of its page."""
        for most in topology.setting("pending").values():
            acked = {"topology.acker.executors": 1, "topology.max.spout.pending": int(most)}
            settings = {**settings, **acked}
        body = f"{json.dumps(settings)}\n{topology.text}"
        http("POST", f"{self.url}/lab/submit/{topology.name}", body)
        listed = get_json(f"{self.url}/api/v1/topology/summary")["topologies"]
        ids = [one["id"] for one in listed if one["name"] == topology.name]
        return f"{self.url}/topology.html?id={ids[0]}"

    def kill(self, topology: Topology) -> None:
        http("POST", f"{self.url}/lab/kill/{topology.name}", "")

    def truth_url(self, topology: Topology) -> str:
        return f"{self.url}/lab/truth/{topology.name}"


class Heron(Server):
    """`url` and `old_url` are Trackers of both shapes, and `files` is the folder of its metrics."""

    def __init__(self, topology: Topology, options: str = "") -> None:
        self.files = Path(tempfile.mkdtemp(dir=scratch()))
        main = f"-Dweir.lab.interval={REFRESH_S} {options} weir.lab.heron.Simulation"
        super().__init__(
            "heron", JVM, "heron", main, topology.name, shlex.quote(topology.text), self.files
        )
        self.url, self.old_url = self.await_line(r"^ready at (.+)").split()
        self.truth_url = f"{self.url}/lab/truth"
        self.environment = os.environ | {
            "PATH": f"{ROOT / 'lab/heron/bin'}:{os.environ['PATH']}",
            "WEIR_LAB_TRACKER": self.url,
        }

    def update(self, name: str, sizes: dict[str, int]) -> None:
        flags = [f"--component-parallelism={bolt}:{size}" for bolt, size in sizes.items()]
        output("heron update local/lab/default", name, *flags, env=self.environment)
