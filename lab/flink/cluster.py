"""Flink clusters and their jobs. Settings are words of the form KEY=VALUE."""

import json
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO
from urllib.error import HTTPError

from lab import ROOT
from lab.flink.truth import Truth
from lab.processes import Words, output, scratch, wait_for, words
from lab.servers import Server, get_json, http

JVM = ROOT / "lab/flink/jvm"
NEWEST = "2.2.0"

# What makes a rescale take seconds. Flink's defaults make it take a minute.
QUICK = """
    jobmanager.scheduler=adaptive
    pipeline.max-parallelism=120
    taskmanager.memory.segment-size=4kb
    metrics.fetcher.update-interval=900
    web.refresh-interval=900
    jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling=0s
    jobmanager.adaptive-scheduler.scaling-interval.min=0s
    jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout=1s
    jobmanager.adaptive-scheduler.rescale-trigger.max-delay=0s
"""

_ALWAYS = """
    rest.address=127.0.0.1 rest.bind-address=127.0.0.1 jobmanager.bind-host=127.0.0.1
    taskmanager.host=127.0.0.1 taskmanager.bind-host=127.0.0.1
    taskmanager.memory.network.min=256m taskmanager.memory.network.max=256m
"""


@dataclass
class Client:
    """Talks to Flink's REST API, and to the lab's desk, which takes orders: see Cluster.java."""

    url: str
    desk_url: str

    def order(self, order: str, *settings: Words) -> str:
        return http("POST", f"{self.desk_url}/{order}", "\n".join(words(*settings)))

    def submit(self, name: str, *settings: Words) -> "Job":
        """Returns once the job runs."""
        job_id = self.order("submit", shlex.quote(f"name={name}"), *settings).strip()
        job = Job(self, name, job_id)
        job.await_state("RUNNING")
        return job

    def upload(self, jar: Path) -> str:
        """Returns the jar's id."""
        form = shlex.quote(f"jarfile=@{jar}")
        answer = output("curl --fail --noproxy * --form", form, f"{self.url}/jars/upload")
        return Path(json.loads(answer)["filename"]).name

    def truth(self, name: str) -> Truth:
        return Truth.parse(self.order("truth", shlex.quote(f"name={name}")))


@dataclass
class Job:
    client: Client
    name: str
    id: str

    @property
    def url(self) -> str:
        return f"{self.client.url}/jobs/{self.id}"

    def get(self, path: str = "") -> Any:
        return get_json(self.url + path)

    def fresh_details(self) -> Any:
        """The first request makes Flink fetch the metrics that the second gets."""
        self.get()
        time.sleep(1)
        return self.get()

    def is_in(self, state: str) -> bool:
        return self.get("/status")["status"] == state

    def await_state(self, state: str) -> None:
        wait_for(120, f"{self.name} to be {state}", lambda: self.is_in(state))

    def order(self, order: str, *settings: Words) -> str:
        return self.client.order(order, shlex.quote(f"name={self.name}"), *settings)

    def rescale(self, parallelism_by_vertex: dict[str, int]) -> None:
        asked = {
            vertex: {"parallelism": {"lowerBound": 1, "upperBound": parallelism}}
            for vertex, parallelism in parallelism_by_vertex.items()
        }
        http("PUT", f"{self.url}/resource-requirements", json.dumps(asked))

    def requested_parallelism(self) -> dict[str, int]:
        asked = self.get("/resource-requirements")
        return {vertex: one["parallelism"]["upperBound"] for vertex, one in asked.items()}

    def cancel(self) -> None:
        with suppress(HTTPError):  # It has ended already.
            http("PATCH", f"{self.url}?mode=cancel")


def build(kind: str) -> None:
    """The first build of a kind takes longer than a server is given to start."""
    output(JVM, kind, "-version")


class FlinkProcess(Server):
    def __init__(
        self,
        kind: str,
        java_options: list[str],
        main: str,
        *settings: Words,
        enter: str = "",
        stdin: TextIO | None = None,
    ) -> None:
        build(kind)
        java = shlex.join([f"-Djava.io.tmpdir={scratch()}", *java_options])
        super().__init__(
            "flink", enter, JVM, kind, java, f"weir.lab.{main}", _ALWAYS, *settings, stdin=stdin
        )

    def await_addresses(self) -> list[str]:
        return self.await_line(r"^(http.*)\n").split()


class Cluster(FlinkProcess, Client):
    """A session cluster in one JVM, for the jobs of Queries.java.

    Two proxies to its REST API can plant faults: `proxy_url`, and `secure_url`, which has TLS and
    needs make_certificate first.
    """

    def __init__(self, slots: int, *settings: Words, version: str = NEWEST) -> None:
        java = ["-Xms1g", "-Xmx3g"]
        if _key_store().exists():
            java += [f"-Djavax.net.ssl.keyStore={_key_store()}"]
            java += ["-Djavax.net.ssl.keyStorePassword=lab-only"]
        own = "rest.bind-port=0 classloader.resolve-order=parent-first"
        own += f" taskmanager.numberOfTaskSlots={slots}"
        super().__init__(version, java, "Cluster", own, *settings)
        self.url, self.desk_url, self.secure_url = self.await_addresses()
        self.proxy_url = f"{self.desk_url}/proxy"


class SqlCluster(FlinkProcess):
    """Runs the statements on standard input, and ends when they do."""

    def __init__(
        self, version: str, agent: str, *settings: Words, stdin: TextIO | None = None
    ) -> None:
        java = ["-Xms512m", "-Xmx1g"] + ([f"-javaagent:{agent}"] if agent else [])
        own = "taskmanager.memory.managed.size=256m taskmanager.numberOfTaskSlots=24"
        super().__init__(
            f"sql-{version}", java, "SqlJob", own, "parallelism.default=1", *settings, stdin=stdin
        )
        self.url = self.await_addresses()[0]


def _key_store() -> Path:
    return scratch() / "keys.p12"


def make_certificate() -> Path:
    """Makes a key for 127.0.0.1, and returns its certificate."""
    store = ("-storepass lab-only -alias lab -keystore", _key_store())
    output("keytool -genkeypair -keyalg EC -dname CN=lab -ext san=ip:127.0.0.1", *store)
    certificate = scratch() / "certificate.pem"
    certificate.write_text(output("keytool -exportcert -rfc", *store))
    return certificate
