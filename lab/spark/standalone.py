"""Spark standalone on the lab's hosts."""

import json
import os
import select
import shlex
from pathlib import Path
from subprocess import PIPE

from lab import CACHE, ROOT
from lab.hosts import Cluster, Host
from lab.processes import Words, fail, in_bash, making, output, scratch, start, wait_for
from lab.servers import Server
from lab.spark.history import JVM

JARS = CACHE / "spark/home/jars"
# The optimising compiler would take a large part of a small host for the whole of a short run.
# So would the full collections that loading classes sets off.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=256m"
_PYSPARK = "pyspark==4.1.2 pandas==2.3.3 pyarrow==21.0.0"
_ORDER_TIMEOUT_S = 300


def environment_on(host: Host) -> dict[str, str]:
    return os.environ | {"SPARK_LOCAL_IP": host.address, "SPARK_LOCAL_HOSTNAME": host.address}


def archive_classes(loaded: Path, archive: Path) -> None:
    """`loaded` is what -XX:DumpLoadedClassList wrote."""
    with making(archive) as partial:
        files = [f"-XX:SharedClassListFile={loaded}", f"-XX:SharedArchiveFile={partial}"]
        output("java -Xshare:dump", shlex.join(files), "-cp", JARS / "*")


def _daemon(host: Host, name: str, *arguments: Words) -> Server:
    main = f"org.apache.spark.deploy.{name.lower()}.{name} --host {host.address}"
    logs = "-Dlog4j2.configurationFile=org/apache/spark/log4j2-defaults.properties"
    java = (JVM, QUICK_JVM, "-Xmx256m", logs)
    folder = scratch() / host.namespace
    environment = environment_on(host) | {"SPARK_LOCAL_DIRS": str(folder / "local")}
    environment["SPARK_WORKER_DIR"] = str(folder / "work")
    return Server(name, host.enter, *java, main, *arguments, env=environment)


class Standalone:
    """The master on the switch, and a worker on each host. They last as long as the cluster."""

    def __init__(self, cluster: Cluster, slots: int) -> None:
        output(JVM, "-version")  # This builds the lab.
        self.url = f"spark://{cluster.switch.address}:7077"
        self._hosts = cluster.hosts
        self.master = _daemon(cluster.switch, "Master")
        self.master.await_line("I have been elected leader")
        offer = f"--cores {slots} --memory 64g"
        for worker in [_daemon(host, "Worker", offer, self.url) for host in cluster.hosts]:
            worker.await_line("Successfully registered with master")

    def await_idle(self) -> None:
        """Until each host runs only its worker."""
        wait_for(60, "the executors to end", lambda: all(len(h.pids()) == 1 for h in self._hosts))


class Driver:
    """Gives orders to driver.py, which runs on PySpark from PyPI."""

    def __init__(self, host: Host, heap: str = "2g") -> None:
        tools = output(in_bash("lab/python.sh", f"python_with spark {_PYSPARK}")).strip()
        python = Path(tools) / "python"
        options = ["--driver-memory", heap, "--driver-java-options", f"{QUICK_JVM} -Xms2g"]
        options += ["--driver-class-path", str(JARS / "spark-lab.jar"), "pyspark-shell"]
        environment = environment_on(host) | {
            "PYSPARK_PYTHON": str(python),
            "PYSPARK_SUBMIT_ARGS": shlex.join(options),
            "PYTHONPATH": str(ROOT),
            "SPARK_LOCAL_DIRS": str(scratch() / "driver"),
        }
        environment.pop("SPARK_HOME", None)
        command = (host.enter, python, "-m lab.spark.driver", scratch() / "output")
        self._process = start(*command, stdin=PIPE, stdout=PIPE, env=environment, cwd=scratch())

    def order(self, *order: object) -> None:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(order), file=self._process.stdin, flush=True)
        has_answered = select.select([self._process.stdout], [], [], _ORDER_TIMEOUT_S)[0]
        if not has_answered or self._process.stdout.readline() != "\n":
            fail(f"the driver did not finish {order}")
