"""Several hosts on one machine, each with its own CPU quota, memory limit and link rate.

    with cluster(3) as (switch, hosts):
        hosts[0].limit(cores=0.25, memory_mb=500, link_mbit=40)
        server = Server("server", hosts[0].enter, "iperf3 -s")
        run(hosts[1].enter, "iperf3 -c", hosts[0].address)

A host is a network namespace and a child of this process's cgroup. Its one interface is eth0, and
leads to a bridge in the namespace of `switch`, which is the place for masters and clients. Nothing
in the cluster can reach the machine's own network, or be reached from it.
"""

import ctypes
import math
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from subprocess import run as run_quietly
from typing import NamedTuple, NoReturn

from lab.processes import Words, fail, wait_for, words

SKIPPED = 77  # The status that CTest and Automake take for a skipped test.
_CGROUPS = Path("/sys/fs/cgroup")
_PERIOD_US = 20_000  # Short, so that a throttled host is slow rather than stalled.
_MIN_QUOTA_US = 1_000  # The kernel's.
_serials = count(1)


class Host:
    """`enter` is the start of a command that runs here. That command's children stay here too."""

    def __init__(self, namespace: str, address: str, cpu: Path, memory: Path) -> None:
        self.namespace = namespace
        self.address = address
        self._cpu = cpu
        self._memory = memory
        self._link_ends: list[tuple[str, str]] = []
        join = 'echo $$ >"$0/cgroup.procs" && echo $$ >"$1/cgroup.procs" && shift && exec "$@"'
        network = f"--net=/run/netns/{namespace}"
        self.enter = shlex.join(["sh", "-c", join, str(cpu), str(memory), "nsenter", network])

    def limit(
        self,
        cores: float | None = None,
        memory_mb: float | None = None,
        link_mbit: float | None = None,
    ) -> None:
        """Changes the limits that are given, also for what runs already. math.inf lifts one."""
        if cores is not None:
            self._limit_cpu(cores)
        if memory_mb is not None:
            self._limit_memory(memory_mb)
        if link_mbit is not None:
            self._limit_link(link_mbit)

    def pids(self) -> list[int]:
        return [int(pid) for pid in (self._cpu / "cgroup.procs").read_text().split()]

    def take_thread(self, thread: int) -> None:
        """Puts one thread of any process under this host's quota. It needs cgroup v1."""
        if not _is_v1():
            _skip("cgroup v1, to move single threads")
        (self._cpu / "tasks").write_text(str(thread))

    def crash(self) -> None:
        """Kills all that runs here. Its peers see their connections close."""
        self._kill_all()

    @contextmanager
    def network(self) -> Iterator[None]:
        """This thread, and what it starts meanwhile, is on the host's network."""
        with Path("/proc/thread-self/ns/net").open() as own:
            with Path("/run/netns", self.namespace).open() as other:
                _join(other.fileno())
            try:
                yield
            finally:
                _join(own.fileno())

    def _limit_cpu(self, cores: float) -> None:
        period_us = max(_PERIOD_US, math.ceil(_MIN_QUOTA_US / cores))
        quota_us = None if math.isinf(cores) else round(cores * period_us)
        if _is_v1():
            (self._cpu / "cpu.cfs_period_us").write_text(str(period_us))
            (self._cpu / "cpu.cfs_quota_us").write_text(str(quota_us or -1))
        else:
            (self._cpu / "cpu.max").write_text(f"{quota_us or 'max'} {period_us}")

    def _limit_memory(self, memory_mb: float) -> None:
        file, none = ("memory.limit_in_bytes", "-1") if _is_v1() else ("memory.max", "max")
        (self._memory / file).write_text(none if math.isinf(memory_mb) else f"{memory_mb:.0f}M")

    def _limit_link(self, link_mbit: float) -> None:
        # A queue shapes only what leaves, so each end of the link has one.
        for namespace, device in self._link_ends:
            if math.isinf(link_mbit):
                queue = "pfifo limit 1000"
            else:
                burst_bytes = max(128 * 1024, round(link_mbit * 500))  # At least 4 ms of traffic.
                queue = f"tbf rate {link_mbit}mbit burst {burst_bytes} latency 50ms"
            _configure(f"tc -n {namespace} qdisc replace dev {device} root {queue}")

    def _plug_into(self, switch: "Host", port: str) -> None:
        peer = f"peer name eth0 netns {self.namespace}"
        _configure(f"ip -n {switch.namespace} link add {port} master eth0 up type veth {peer}")
        self._link_ends = [(switch.namespace, port), (self.namespace, "eth0")]

    def _bring_up(self) -> None:
        for step in (
            f"address add {self.address}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        ):
            _configure(f"ip -n {self.namespace} {step}")

    def _kill_all(self) -> bool:
        """Whether nothing was left to kill."""
        pids = self.pids()
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids


class Cluster(NamedTuple):
    switch: Host
    hosts: list[Host]


@contextmanager
def cluster(size: int) -> Iterator[Cluster]:
    """Hosts without limits. The end of the block kills what runs on them, and removes them.

    Where they cannot be made, it says why and exits with the status SKIPPED.
    """
    if not 1 <= size <= 253:
        fail(f"a cluster has 1 to 253 hosts, not {size}")
    if missing := [tool for tool in ("ip", "tc", "nsenter") if not shutil.which(tool)]:
        _skip(f"{', '.join(missing)} from iproute2 and util-linux")
    name = f"weir-{os.getpid()}-{next(_serials)}"
    undo = ExitStack()
    try:
        with _uninterrupted():
            try:
                parents = _parent_cgroups(name, undo)
                switch = _make_host(f"{name}-switch", "10.77.0.254", parents, undo)
                _configure(f"ip -n {switch.namespace} link add eth0 type bridge")
            except OSError as error:
                _skip(f"the right to make cgroups and network namespaces ({error})")
            switch._bring_up()
            hosts = []
            for number in range(1, size + 1):
                hosts.append(_make_host(f"{name}-{number}", f"10.77.0.{number}", parents, undo))
                hosts[-1]._plug_into(switch, f"port{number}")
                hosts[-1]._bring_up()
        yield Cluster(switch, hosts)
    finally:
        with _uninterrupted():
            undo.close()


def _make_host(name: str, address: str, parents: tuple[Path, Path], undo: ExitStack) -> Host:
    cpu, memory = (parent / name for parent in parents)
    for folder in {cpu, memory}:
        _make_cgroup(folder, undo)
    _configure(f"ip netns add {name}")
    undo.callback(_configure, f"ip netns delete {name}")
    host = Host(name, address, cpu, memory)
    undo.callback(wait_for, 60, f"the processes of {name} to end", host._kill_all)
    return host


def _join(namespace: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):
        fail(f"cannot join a network: {os.strerror(ctypes.get_errno())}")


def _make_cgroup(folder: Path, undo: ExitStack) -> None:
    def remove() -> bool:
        for one in (*filter(Path.is_dir, folder.iterdir()), folder):
            one.rmdir()  # It is busy until the last thread has gone.
        return True

    folder.mkdir()
    undo.callback(wait_for, 60, f"{folder} to be empty", remove)


def _is_v1() -> bool:
    return (_CGROUPS / "cpu/cpu.cfs_quota_us").exists()


def _parent_cgroups(name: str, undo: ExitStack) -> tuple[Path, Path]:
    """This process's cgroups for CPU and memory. Their limits then hold for the hosts too."""
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    own = {kind: path.lstrip("/") for _, kinds, path in rows for kind in kinds.split(",")}
    if _is_v1():
        return _CGROUPS / "cpu" / own["cpu"], _CGROUPS / "memory" / own["memory"]
    parent = _CGROUPS / own[""]
    control = parent / "cgroup.subtree_control"
    if lacking := sorted({"cpu", "memory"} - set(control.read_text().split())):
        # In v2, a cgroup that limits its children may hold no process, so this one steps aside.
        _make_cgroup(parent / name, undo)
        (parent / name / "cgroup.procs").write_text("0")
        undo.callback((parent / "cgroup.procs").write_text, "0")
        try:
            control.write_text(" ".join(f"+{kind}" for kind in lacking))
        except OSError:
            _skip("a cgroup of their own: start under `systemd-run --scope -p Delegate=yes`")
        undo.callback(control.write_text, " ".join(f"-{kind}" for kind in lacking))
    return parent, parent


def _configure(command: Words) -> None:
    # In a session of its own, so that Ctrl-C does not reach it half way.
    done = run_quietly(words(command), capture_output=True, text=True, start_new_session=True)
    if done.returncode:
        raise OSError(f"{command}: {done.stderr.strip()}")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Puts SIGINT and SIGTERM off until the end of the block."""
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda got, _: held.append(got)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])


def _skip(need: str) -> NoReturn:
    print(f"skipped: the lab's hosts need {need}", file=sys.stderr)
    sys.exit(SKIPPED)
