"""YARN's ResourceManager on the switch of the lab's hosts, and a NodeManager on each host."""

from pathlib import Path
from tempfile import mkdtemp

from lab import CACHE
from lab.hosts import Cluster, Host
from lab.processes import making, output, scratch, wait_for
from lab.servers import Server

_JARS = CACHE / "yarn-3.4.2"
_PACKAGE = "org.apache.hadoop.yarn.server"
FAIR_SCHEDULER = f"{_PACKAGE}.resourcemanager.scheduler.fair.FairScheduler"
_LOGGING = """log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout"""
Settings = dict[str, object]


def _install() -> None:
    if not _JARS.exists():
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        with making(_JARS) as partial:
            pom = Path(__file__).with_name("pom.xml")
            output(
                "mvn --quiet --batch-mode --file", pom, goal, "-D", f"'outputDirectory={partial}'"
            )


def _daemon(host: Host, name: str, settings: Settings) -> Server:
    folder = Path(mkdtemp(dir=scratch()))
    rows = "".join(
        f"<property><name>{key}</name><value>{value}</value></property>"
        for key, value in (settings | {"hadoop.tmp.dir": folder}).items()
    )
    for file in ("yarn-site.xml", "capacity-scheduler.xml"):
        (folder / file).write_text(f"<configuration>{rows}</configuration>")
    (folder / "log4j.properties").write_text(_LOGGING)
    java = f"""java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC '-Djava.io.tmpdir={folder}'
        --add-opens=java.base/java.lang=ALL-UNNAMED '-Dyarn.log.dir={folder}'"""
    main = f"{_PACKAGE}.{name.lower()}.{name}"
    return Server(name, host.enter, java, f"-cp '{folder}:{_JARS}/*'", main)


class Yarn:
    """Each host has its cores, its memory in MB and its rack."""

    def __init__(self, cluster: Cluster, nodes: list[tuple[int, int, str]]) -> None:
        _install()
        self._cluster = cluster
        racks = scratch() / "racks"
        pairs = list(zip(cluster.hosts, nodes, strict=True))
        racks.write_text("".join(f"{host.address} /{rack}\n" for host, (_, _, rack) in pairs))
        self._settings: Settings = {
            "yarn.resourcemanager.hostname": cluster.switch.address,
            "yarn.resourcemanager.connect.retry-interval.ms": 500,
            "net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.TableMapping",
            "net.topology.table.file.name": racks,
        }
        for host, (cores, memory_mb, _) in pairs:
            own = {"hostname": host.address, "resource.cpu-vcores": cores}
            own |= {"resource.memory-mb": memory_mb, "disk-health-checker.enable": "false"}
            named = {f"yarn.nodemanager.{key}": value for key, value in own.items()}
            _daemon(host, "NodeManager", self._settings | named)

    def manage(self, settings: Settings) -> Server:
        """Starts a ResourceManager, and returns it once it knows all nodes."""
        manager = _daemon(self._cluster.switch, "ResourceManager", self._settings | settings)
        count = len(self._cluster.hosts)
        wait_for(180, "the NodeManagers", lambda: self.ask("nodes").count("nodeHostName") == count)
        return manager

    def ask(self, *paths: str) -> str:
        """What curl prints, which is nothing while the ResourceManager starts."""
        switch = self._cluster.switch
        urls = (f"http://{switch.address}:8088/ws/v1/cluster/{path}" for path in paths)
        return output(switch.enter, "curl --silent --fail --noproxy *", *urls, ok=(0, 7, 22))
