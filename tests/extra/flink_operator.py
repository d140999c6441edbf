"""weir autoscale --resource, with a real API server, the real operator and a real Flink.

Its arguments are Flink's version and its scheduler.
"""

import json
import os
import shlex
import sys
from pathlib import Path
from subprocess import PIPE
from threading import Thread
from typing import Any

from lab import CACHE, WEIR
from lab.flink import kubernetes
from lab.flink.cluster import QUICK, Cluster, build
from lab.flink.kubernetes import get, kubectl, patch
from lab.hosts import cluster
from lab.processes import Together, Words, run, scratch, start, wait_for
from lab.servers import get_json

RESOURCE = "flinkdeployment/orders"
OVERRIDES = "pipeline.jobvertex-parallelism-overrides"
EAGER = "--interval 5s --warm-up 3s --activation 1 --min convert=3 --max convert=3"


def deploy(scheduler: str) -> None:
    size = {"resource": {"cpu": 1, "memory": "1024m"}}
    spec = {
        "image": "none",
        "flinkVersion": "v1_19",  # The newest that this operator knows.
        "serviceAccount": "flink",
        "jobManager": size,
        "taskManager": size,
        "flinkConfiguration": {
            "jobmanager.scheduler": scheduler,
            "state.checkpoints.dir": f"file://{scratch()}/checkpoints",
            "state.savepoints.dir": f"file://{scratch()}/savepoints",
        },
        "job": {
            "jarURI": "local:///job.jar",
            "entryClass": "weir.lab.Queries",
            "args": ["name=orders", "query=q1", "rate=30", "checkpoint=2"],
            "parallelism": 1,
        },
    }
    head = {"apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment"}
    resource = {**head, "metadata": {"name": "orders"}, "spec": spec}
    kubectl("create --filename -", feed=json.dumps(resource))


def await_job(flink: Cluster, other_than: str = "") -> str:
    """Returns the URL of the job, once the operator has seen it run."""

    def running() -> str:
        status = get(RESOURCE).get("status", {})
        job = status.get("jobStatus", {})
        is_up = job.get("state") == "RUNNING" and status["lifecycleState"] == "STABLE"
        return url if is_up and (url := f"{flink.url}/jobs/{job['jobId']}") != other_than else ""

    wait_for(180, "the job", running)
    return running()


def sizes(job: str) -> list[int]:
    return [vertex["parallelism"] for vertex in get_json(job)["vertices"]]


def declared(job: str) -> list[int]:
    pairs = get(RESOURCE)["spec"]["flinkConfiguration"][OVERRIDES].split(",")
    by_id = dict(pair.split(":") for pair in pairs)
    return [int(by_id[vertex["id"]]) for vertex in get_json(job)["vertices"]]


class User:
    def __init__(self, login: Path) -> None:
        self.environment = {**os.environ, "KUBECONFIG": str(login)}

    def autoscale(self, job: str, *flags: Words) -> tuple[int, list[Any], str]:
        command = WEIR, "autoscale", job, "--apply --json --steps 1 --duration 3min"
        own = f"--resource default/{RESOURCE} --history", scratch() / "history"
        weir = start(*command, *own, *flags, env=self.environment, stdout=PIPE, stderr=PIPE)
        printed, messages = weir.communicate()
        return weir.returncode, [json.loads(line) for line in printed.splitlines()], messages

    def is_refused(self, job: str, why: str, *flags: Words) -> None:
        status, lines, messages = self.autoscale(job, *flags)
        assert status == 1 and why in messages, (status, lines, messages)

    def rescales(self, job: str, *flags: Words) -> list[Any]:
        status, lines, messages = self.autoscale(job, *flags)
        actions = [line["action"] for line in lines]
        assert status == 0 and actions.count("rescale") == 1, (status, lines, messages)
        assert actions[-1] == "rescaled", lines
        return lines


def check_refusals(user: User, job: str) -> None:
    user.is_refused(job, "not found", "--resource flinkdeployment/other")
    user.is_refused(job, 'cannot patch resource "flinkdeployments"')
    grant("patch")
    user.is_refused(job, "job.autoscaler.enabled")
    patch(RESOURCE, {"spec": {"flinkConfiguration": {"job.autoscaler.enabled": "false"}}})
    user.is_refused(job, "job.upgradeMode")
    own = {"job.autoscaler.vertex.max-parallelism": "9"}
    patch(RESOURCE, {"spec": {"job": {"upgradeMode": "savepoint"}, "flinkConfiguration": own}})


def grant(verb: str) -> None:
    kubectl(f"create role {verb} --verb {verb} --resource flinkdeployments.flink.apache.org")
    kubectl(f"create rolebinding {verb} --role {verb} --user weir")


def check(flink: Cluster, user: User, version: str, scheduler: str) -> None:
    grant("get")
    first = await_job(flink)
    check_refusals(user, first)
    if version.startswith("2.") and scheduler != "adaptive":
        user.is_refused(first, "only in place")
        return
    lines = user.rescales(first, EAGER)
    assert any("vertex.max-parallelism" in line["reason"] for line in lines), lines
    job = await_job(flink)
    assert (job == first) == (scheduler == "adaptive"), "it is in place only with that scheduler"
    assert sizes(job) == declared(job) == [1, 3]
    if scheduler == "adaptive":
        assert "In-place scaling triggered" in kubectl("get events")
        patch(RESOURCE, {"spec": {"restartNonce": 1}})
        job = await_job(flink, other_than=first)
    assert get_json(f"{job}/checkpoints")["latest"]["restored"]["is_savepoint"]
    if version.startswith("2."):
        assert sizes(job) == [1, 1], "this Flink obeys the overrides after all"
        lines = user.rescales(job, "--interval 10min")  # So nothing is measured.
        assert any("its resource asks for" in line["reason"] for line in lines), lines
    assert sizes(job) == declared(job) == [1, 3]


def main(version: str, scheduler: str) -> None:
    clusters: list[Cluster] = []
    settings = f"{QUICK} jobmanager.scheduler={scheduler} rest.bind-port={kubernetes.REST_PORT}"
    folder = shlex.quote(f"state.checkpoints.dir=file://{scratch()}/checkpoints")
    with Together() as together:
        together.start(lambda: clusters.append(Cluster(8, settings, folder, version=version)))
        user = User(kubernetes.start_api_server())
        operator = kubernetes.start_operator()
    deploy(scheduler)
    jar = CACHE / f"flink/{version}/jars/flink-lab.jar"
    Thread(target=kubernetes.run_pods, args=(clusters[0], jar, "orders"), daemon=True).start()
    try:
        check(clusters[0], user, version, scheduler)
    except BaseException:
        print(operator.log.read_text()[-6000:], file=sys.stderr)
        raise


if __name__ == "__main__":
    if sys.argv[1] == "on-host":
        main(*sys.argv[2:])
    else:
        build(sys.argv[1])
        build("operator")
        with cluster(1) as (_, hosts):
            itself = Path(sys.executable), "-m tests.extra.flink_operator on-host"
            run(hosts[0].enter, *itself, *sys.argv[1:])
