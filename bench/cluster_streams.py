"""Scores what weir says of a Flink job that spans the lab's hosts, against real reruns.

Usage: ./dev bench cluster_streams    The runs take 6 minutes once, and need root.
A rerun gets more input than it can take, so its throughput is its capacity.
"""

import json
import math
import time
from collections import Counter
from pathlib import Path
from typing import Any

from bench.support.harness import (
    ask_weir,
    error_percent,
    finish,
    heading,
    json_lines,
    percent_true,
    row,
    say,
    write_json_lines,
)
from lab import CACHE, WEIR
from lab.flink.agent import Meter, plant
from lab.flink.cluster import Job
from lab.flink.on_hosts import OnHosts
from lab.hosts import Cluster, Host, cluster
from lab.processes import Words, making, output, scratch, wait_for

RUNS = CACHE / "flink/on-hosts"
RECORDING = RUNS / "relay.jsonl"
FLINK = """
    jobmanager.scheduler=adaptive heartbeat.interval=500 heartbeat.timeout=30000
    metrics.fetcher.update-interval=900 web.refresh-interval=300
    jobmanager.adaptive-scheduler.submission.resource-stabilization-timeout=1s
    jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling=0s
    jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout=1s
    jobmanager.adaptive-scheduler.rescale-trigger.max-delay=0s
"""
RELAY = """query=relay spin=1 checkpoint=3600 restart-strategy.type=fixed-delay
    restart-strategy.fixed-delay.attempts=99 restart-strategy.fixed-delay.delay=100ms"""
RATE, SLOTS, PARALLELISM = 400, 2, 4
SETTLED_S = 8  # Buffers hide a slow link for some seconds.
WARM_S = 25  # Until then, compiling passes for the records' cost.

Limits = tuple[float, float]  # A host's cores, and its link in Mbit/s.
USUAL: Limits = (0.5, 20)
FREE: Limits = (math.inf, math.inf)
PLACEMENTS: dict[str, list[Limits]] = {
    "all links are slow": [(0.5, 3)] * 4,
    "every other link is slow": [(0.5, 3), USUAL] * 2,
}
# For each loss in turn: the limits of the hosts that held the job before it, and of the spare ones.
LOSSES: list[list[tuple[Limits, Limits]]] = [
    [(USUAL, USUAL), (USUAL, (0.5, 2.5))],
    [(USUAL, USUAL), (USUAL, (0.25, 20))],
    [((0.9, 2.5), USUAL), (USUAL, USUAL)],
]
STEPS_MS = {"pack": 0.2, "check": 0.5, "store": 0.2}
FLOW_CORES, FLOW_RECORDS = 0.4, 100_000
# The partitions, or 0 for a host for each step; and the links in Mbit/s.
FLOWS = {0: [8, 16, 100], 2: [3, 100], 4: [4, 7]}


def cluster_file(limits: list[Limits]) -> Path:
    """Hosts that are alike share a type, which is named by its first host."""
    types = [
        {"name": f"t{limits.index(one)}", "cores": one[0], "slots": SLOTS, "link": f"{one[1]}Mbit"}
        | {"count": count, "names": [f"h{i}" for i, own in enumerate(limits) if own == one]}
        for one, count in Counter(limits).items()
    ]
    return write_json_lines(scratch() / f"hosts-{hash(tuple(limits))}", [{"hosts": types}])


def ask(command: str, limits: list[Limits], *flags: Words) -> Any:
    hosts = ("--cluster", cluster_file(limits), "--recorded-on", cluster_file([USUAL] * 4))
    return ask_weir(command, RECORDING, *hosts, "--rate", RATE, *flags, ok=(0, 3))["jobs"][0]


def cpu_s(host: Host) -> float:
    stats = (Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split() for pid in host.pids())
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / 100


class Lab:
    def __init__(self, hosts: Cluster) -> None:
        self.hosts = hosts.hosts
        self.flink = OnHosts(hosts, SLOTS, settings=FLINK)

    def limit(self, limits: list[Limits]) -> None:
        for host, (cores, link) in zip(self.hosts, limits, strict=True):
            host.limit(cores, link_mbit=link)

    def throughput(self, limits: list[Limits]) -> float:
        self.limit(limits)
        time.sleep(2 * SETTLED_S)
        self.limit([FREE] * 4)
        return Meter("relay").between(time.time() - SETTLED_S, time.time() - 0.05)["throughput"]

    def start(self, *settings: Words) -> Job:
        return plant(self.flink, "relay", RELAY, *settings)

    def stop(self, job: Job) -> None:
        job.cancel()
        job.await_state("CANCELED")

    def holders(self, job: Job) -> list[int]:
        """The host of each of its slots, or nothing while it is not running whole."""
        vertices = job.get()["vertices"]
        if not vertices or any(vertex["status"] != "RUNNING" for vertex in vertices):
            return []
        subtasks = job.get(f"/vertices/{vertices[0]['id']}")["subtasks"]
        addresses = [host.address for host in self.hosts]
        places = [one["taskmanager-id"].split(":")[0] for one in subtasks]
        return [addresses.index(place) for place in places if place in addresses]

    def record(self) -> None:
        job = self.start(f"parallelism={PARALLELISM} rate={0.75 * RATE}")
        time.sleep(WARM_S)
        self.limit([USUAL] * 4)
        output(WEIR, "record", job.url, "--interval 2s --duration 16s -o", RECORDING)
        self.limit([FREE] * 4)
        self.stop(job)

    def by_default(self, job: Job) -> dict[str, Any]:
        return {name: self.throughput(limits) for name, limits in PLACEMENTS.items()}

    def losses(self, job: Job) -> list[Any]:
        results, gone = [], list[int]()
        for cases in LOSSES:
            held = self.holders(job)
            gone.append(held[0])
            self.flink.set_slots({self.hosts[held[0]]: 0})
            slots = min(PARALLELISM, SLOTS * (4 - len(gone)))

            def has_moved(slots: int = slots) -> bool:
                now = self.holders(job)
                return len(now) == slots and gone[-1] not in now

            wait_for(60, "the job to restart", has_moved)
            for of_holder, of_spare in cases:
                limits = [of_holder if i in held else of_spare for i in range(4)]
                results.append([limits, list(gone), self.throughput(limits)])
        return results

    def as_advised(self) -> dict[str, Any]:
        results = {}
        for name, limits in reversed(PLACEMENTS.items()):
            slots = {one["host"]: one["instances"] for one in ask("size", limits)["placement"]}
            self.flink.set_slots({host: slots.get(f"h{i}", 0) for i, host in enumerate(self.hosts)})
            job = self.start(f"parallelism={PARALLELISM}")
            results[name] = [slots, self.throughput(limits)]
            self.stop(job)
        return results

    def flows(self) -> dict[str, Any]:
        """The costs come from a run on one host."""
        self.flink.set_slots(dict.fromkeys(self.hosts, 1))
        costs = [f"{name}={cost}" for name, cost in STEPS_MS.items()]
        reruns = []
        for partitions, links in FLOWS.items():
            job = self.start(f"parallelism={partitions}" if partitions else "apart=1", *costs)
            reruns += [[partitions, n, self.throughput([(FLOW_CORES, n)] * 4)] for n in links]
            self.stop(job)
        job = self.start(*costs)
        host = self.hosts[self.holders(job)[0]]
        before = cpu_s(host), Meter("relay").counted()[0]
        time.sleep(3)
        record_s = (cpu_s(host) - before[0]) / (Meter("relay").counted()[0] - before[1])
        return {"record_s": record_s, "reruns": reruns}


def record() -> None:
    def keep(name: str, result: object) -> None:
        with making(RUNS / name) as partial:
            partial.write_text(json.dumps(result))
        say(f"{name}: done at {time.monotonic() - began:.0f} s")

    began = time.monotonic()
    RUNS.mkdir(parents=True, exist_ok=True)
    with cluster(4) as hosts, hosts.switch.network():
        lab = Lab(hosts)
        if not (RUNS / "losses").exists():
            RECORDING.unlink(missing_ok=True)
            lab.record()
            job = lab.start(f"parallelism={PARALLELISM}")
            keep("default", lab.by_default(job))
            keep("losses", lab.losses(job))
            lab.stop(job)
        if not (RUNS / "advised").exists():
            keep("advised", lab.as_advised())
        keep("flows", lab.flows())


def score_losses(losses: list[Any]) -> None:
    heading(f"After a loss, at {RATE}/s: the real capacity, and weir's")
    verdicts, errors = [], []
    for limits, gone, real in losses:
        said = ask("predict", [tuple(one) for one in limits], *(f"--lose h{i}" for i in gone))
        left = [one for i, one in enumerate(limits) if i not in gone]
        ends = f"{said['capacity_low']:.0f} to {said['capacity_high']:.0f}"
        say(f"  {left!s:44} {real:5.0f} {said['capacity']:5.0f} ({ends})")
        verdicts.append(said["sustains"] == (real >= RATE))
        errors.append(abs(error_percent(said["capacity"], real)))
    row("reruns that agree on whether it keeps up", percent_true(verdicts), "%", "x == 100")
    row("largest error of the capacity", max(errors), "%")


def score_placements(default: dict[str, float], advised: dict[str, Any]) -> None:
    heading("Records a second as Flink places the job, and as weir size does")
    for name, (slots, real) in advised.items():
        say(f"  {name}: {default[name]:.0f}, and {real:.0f} on {slots}")
        row("  gain", real / default[name], "times", floor="x > 0.95", goal="x > 1.05")


def flow_file(record_s: float, partitions: int, link: float) -> Path:
    factor = record_s / sum(STEPS_MS.values())
    operators: list[dict[str, Any]] = [
        {"name": name, "cost": f"{cost * factor}s", "record_size": "4024B"}
        | ({} if partitions else {"machine": f"m{i}"})
        for i, (name, cost) in enumerate(STEPS_MS.items())
    ]
    operators[0]["records"] = FLOW_RECORDS
    operators[1]["inputs"] = [{"from": "pack", "shuffle": True}]
    operators[2]["inputs"] = ["check"]
    machines = [{"name": f"m{i}", "cores": 1, "speed": FLOW_CORES} for i in range(partitions or 3)]
    flow = {"operators": operators, "machines": machines, "network": f"{link}Mbit/s"}
    return write_json_lines(scratch() / "flow.json", [flow | {"sending": "per-sender"}])


def score_flows(flows: dict[str, Any]) -> None:
    heading(f"The response-time model: the real time for {FLOW_RECORDS:,} records, and weir's")
    errors = []
    for partitions, link, real in flows["reruns"]:
        said = ask_weir("predict", flow_file(flows["record_s"], partitions, link))["predictions"][0]
        shape = f"{partitions} partitions" if partitions else "a host for each step"
        real_s, said_s = FLOW_RECORDS / real, said["response_time_s"]
        errors.append(error_percent(said_s, real_s))
        say(f"  {shape:22} {link:4} Mbit/s {real_s:6.0f} s {said_s:6.0f} s {errors[-1]:+5.1f}%")
    row("largest error", max(map(abs, errors)), "%", floor="x < 55", goal="x <= 15")


def main() -> None:
    if not (RUNS / "flows").exists():
        record()
    default, losses, advised, flows = json_lines(
        *(RUNS / name for name in ("default", "losses", "advised", "flows"))
    )
    score_losses(losses)
    score_placements(default, advised)
    score_flows(flows)
    finish()


main()
