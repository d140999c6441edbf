"""A Flink session cluster on the lab's hosts, for the jobs of Planted.java."""

import json
import shlex

from lab.flink.cluster import NEWEST, Client, FlinkProcess
from lab.hosts import Cluster, Host
from lab.processes import Words, output, wait_for


class OnHosts(Client):
    """The JobManager on the switch, and a TaskManager on each host.

    Its URLs answer only on the switch. It lasts as long as the cluster.
    """

    def __init__(
        self, cluster: Cluster, slots: int, version: str = NEWEST, settings: str = ""
    ) -> None:
        self._cluster, self._version, self._settings = cluster, version, settings
        self._slots = dict.fromkeys(cluster.hosts, 0)
        addresses = self._launch(cluster.switch, slots).await_addresses()
        self.url, self.desk_url, self._rpc_port, *_ = addresses
        self.set_slots(dict.fromkeys(cluster.hosts, slots))

    def set_slots(self, slots: dict[Host, int]) -> None:
        """Kills the TaskManager of each host whose slots change, and starts another unless 0."""
        for host, count in slots.items():
            if count != self._slots[host]:
                host.crash()
                if count:
                    self._launch(
                        host, count, self._rpc_port, f"taskmanager.numberOfTaskSlots={count}"
                    )
        self._slots |= slots
        wanted = sorted((host.address, count) for host, count in self._slots.items() if count)
        wait_for(180, "the TaskManagers", lambda: self._registered() == wanted)

    def _registered(self) -> list[tuple[str, int]]:
        ask = "curl --silent --noproxy *"
        answer = json.loads(output(self._cluster.switch.enter, ask, f"{self.url}/taskmanagers"))
        managers = answer.get("taskmanagers", [])
        return sorted((one["id"].split(":")[0], one["slotsNumber"]) for one in managers)

    def _launch(self, host: Host, slots: int, *settings: Words) -> FlinkProcess:
        places = ("jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host")
        own = shlex.join(f"{place}={host.address}" for place in places)
        own += f" jobmanager.rpc.address={self._cluster.switch.address} {self._settings}"
        java = ["-Xmx512m", f"-XX:ActiveProcessorCount={slots}"]
        return FlinkProcess(self._version, java, "Standalone", own, *settings, enter=host.enter)
