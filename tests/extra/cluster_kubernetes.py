"""Asks weir and a real kube-scheduler what fits on seeded clusters. Its .sh runs it.

With a file's name, it also leaves there what kubectl printed for the first cluster.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from lab import WEIR
from lab.hosts import SKIPPED, cluster
from lab.kubernetes import ControlPlane, install
from lab.processes import fail, in_bash, output, scratch, wait_for

PODS = "namespaces/default/pods"
SHAPES = {"small": ("3920m", "14800Mi"), "wide": ("15890m", "30Gi"), "deep": ("8", "64812340Ki")}
ROUNDS = 20
Object = dict[str, Any]


class Application(NamedTuple):
    executors: int
    cores: int
    heap_mib: int


def container(name: str, millicores: int, mib: int) -> Object:
    requests = {"cpu": f"{millicores}m", "memory": f"{mib}Mi"}
    return {"name": name, "image": "none", "resources": {"requests": requests}}


def add_node(plane: ControlPlane, random: Random, name: str, trouble: str) -> None:
    shape = random.choice(list(SHAPES))
    room = dict(zip(("cpu", "memory"), SHAPES[shape], strict=True)) | {"pods": "110"}
    labels = {"node.kubernetes.io/instance-type": shape}
    labels["topology.kubernetes.io/zone"] = random.choice("ab")
    spec: Object = {"unschedulable": trouble == "cordoned"}
    if trouble == "tainted":
        spec["taints"] = [{"key": "gpu", "effect": "NoSchedule"}]
    node = {"metadata": {"name": name, "labels": labels}, "spec": spec}
    plane.call("POST", "nodes", node | {"status": {"capacity": room, "allocatable": room}})
    for number in range(random.randrange(4)):
        sizes = [(random.randrange(50, 900), random.randrange(50, 3000)) for _ in range(3)]
        sidecar = container("side", *sizes[1]) | {"restartPolicy": "Always"}
        starters = [sidecar, container("init", *sizes[2])][random.randrange(3) :]
        spec = {"nodeName": name, "containers": [container("main", *sizes[0])]}
        pod = {
            "metadata": {"name": f"{name}-{number}"},
            "spec": spec | {"initContainers": starters},
        }
        plane.call("POST", PODS, pod)
        if random.random() < 0.2:
            plane.call(
                "PATCH", f"{PODS}/{name}-{number}/status", {"status": {"phase": "Succeeded"}}
            )


def schedule(plane: ControlPlane, application: Application, name: str) -> Counter[str]:
    """Its executors on each node. Those that find no room are taken back."""
    mib = application.heap_mib + max(application.heap_mib // 10, 384)  # As Spark asks.
    spec = {"containers": [container("executor", 1000 * application.cores, mib)]}
    for number in range(application.executors):
        metadata = {"name": f"{name}-{number}", "labels": {"spark-role": "executor", "app": name}}
        plane.call("POST", PODS, {"metadata": metadata, "spec": spec})
    own = f"{PODS}?labelSelector=app%3D{name}"

    def pods() -> Any:
        return plane.call("GET", own)["items"]

    wait_for(120, "the scheduler", lambda: all(pod["status"].get("conditions") for pod in pods()))
    plane.call("DELETE", f"{own}&fieldSelector=spec.nodeName%3D")
    return Counter(pod["spec"]["nodeName"] for pod in pods())


def predict(hosts: Path, applications: list[Application]) -> list[Counter[str]]:
    """They come a second apart, and all are still there when the last has come."""
    logs = []
    for at, one in enumerate(applications):
        size = f"slots={one.executors * one.cores} cores={one.cores} heap={one.heap_mib}m"
        # Each ends before the one before it, which then cannot take the room that it leaves.
        words = f"name=app{at} tasks=1 {size} pause_s={100_000 - 10_000 * at}"
        logs.append(scratch() / f"app{at}")
        logs[-1].write_text(output(in_bash("tests/support/spark_log.sh", 'spark_log "$@"'), words))
    (idle := scratch() / "idle.yaml").write_text("operators: [{name: idle, rate: 1/s, cost: 0}]")
    added = [f"--add {log}@+{at + 1}s" for at, log in enumerate(logs)]
    answer = json.loads(output(WEIR, "predict --json", idle, "--cluster", hosts, *added))
    return [
        Counter({} if one["wait_s"] else {at["host"]: at["executors"] for at in one["placement"]})
        for one in answer["applications"]
    ]


def clear(plane: ControlPlane, selector: str = "") -> None:
    plane.call("DELETE", f"{PODS}?gracePeriodSeconds=0&labelSelector={selector}")


def try_round(plane: ControlPlane, seed: int) -> int:
    """How many more executors weir fits for the last of three applications."""
    random = Random(seed)

    def application(executors: int) -> Application:
        return Application(executors, random.choice([2, 3, 4]), 1024 * random.randrange(2, 14))

    for number, trouble in enumerate(["", "", "", "", "", "cordoned", "tainted"]):
        add_node(plane, random, f"node-{seed}-{number}", trouble)
    hosts = Path(sys.argv[1]) if sys.argv[1:] and not seed else scratch() / "hosts.json"
    hosts.write_text(plane.kubectl("get nodes,pods -A -o json"))
    alone = application(36)
    real, [said] = schedule(plane, alone, "alone"), predict(hosts, [alone])
    if not real or real != said:
        fail(f"seed {seed}: Kubernetes puts {alone} on {real}, and weir on {said}")
    clear(plane, "spark-role")
    three = [application(3), application(2), application(30)]
    last = [schedule(plane, one, f"app{at}") for at, one in enumerate(three)][-1]
    clear(plane)
    plane.call("DELETE", "nodes")
    return predict(hosts, three)[-1].total() - last.total()


if not install():
    print("skipped: Kubernetes comes from conda-forge, which takes micromamba")
    sys.exit(SKIPPED)
with cluster(1) as (_, [host]), host.network():
    control_plane = ControlPlane()
    misses = Counter(try_round(control_plane, seed) for seed in range(ROUNDS))
print(f"one application: the same nodes in all {ROUNDS} clusters")
print(f"the last of three: weir's executors less the scheduler's, and how often: {dict(misses)}")
if misses[0] < ROUNDS / 2 or max(map(abs, misses)) > 2:
    fail("weir's choice among nodes is far from the scheduler's")
