"""A real API server and Flink's real Kubernetes operator, without nodes. Run it on a lab host.

No pod can start, so `run_pods` stands in for the kubelet: it submits each deployment's job to a
Flink cluster of the lab, whose REST API must be where the operator looks for it.
"""

import json
import os
import re
import secrets
import shlex
import time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lab import CACHE, ROOT
from lab.flink.cluster import JVM, Cluster
from lab.processes import Words, output, scratch, wait_for
from lab.servers import Server, http

REST_PORT = 8081


def kubectl(*arguments: Words, **options: Any) -> str:
    return output("kubectl", *arguments, **options)


def get(what: str) -> Any:
    """None if it is not there."""
    return json.loads(kubectl("get --output json --ignore-not-found", what) or "null")


def patch(what: str, change: object, *flags: Words) -> None:
    kubectl("patch --type merge", what, *flags, "--patch", shlex.quote(json.dumps(change)))


def write_login(name: str, token: str) -> Path:
    server = {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True}
    context = {"cluster": "lab", "user": name, "namespace": "default"}
    login = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": server}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": context}],
        "current-context": "lab",
    }
    (path := scratch() / f"{name}.kubeconfig").write_text(json.dumps(login))
    return path


def start_api_server() -> Path:
    """Sets KUBECONFIG for an administrator, and returns that of the user "weir", without rights."""
    folder, tokens = scratch(), (secrets.token_hex(), secrets.token_hex())
    (folder / "tokens").write_text(f"{tokens[0]},admin,1,system:masters\n{tokens[1]},weir,2\n")
    output("openssl genrsa -out", folder / "key", 2048)
    for name in [name for name in os.environ if re.match("KUBERNETES_|.*_proxy$", name, re.I)]:
        del os.environ[name]
    os.environ["KUBECONFIG"] = str(write_login("admin", tokens[0]))
    os.environ["KUBECACHEDIR"] = str(folder / "kubectl")
    Server("etcd", "etcd --data-dir", folder / "etcd")
    Server(
        "kube-apiserver",
        """kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certs
        --token-auth-file=tokens --authorization-mode=RBAC --service-account-key-file=key
        --service-account-signing-key-file=key --service-account-issuer=lab
        --service-cluster-ip-range=10.96.0.0/24 --disable-admission-plugins=ServiceAccount""",
        cwd=folder,
    )
    wait_for(180, "the API server", lambda: kubectl("get --raw /readyz", ok=(0, 1)) == "ok")
    return write_login("weir", tokens[1])


def start_operator() -> Server:
    with ZipFile(next(CACHE.glob("flink/operator/jars/flink-kubernetes-operator-api-*"))) as jar:
        for name in jar.namelist():
            if re.fullmatch(r"META-INF/fabric8/.*-v1\.yml", name):
                kubectl("create --filename -", feed=jar.read(name).decode())
    kinds = "get --output json flinkdeployments,flinksessionjobs"
    wait_for(60, "the new kinds", lambda: kubectl(kinds, ok=(0, 1)))
    # An upgrade waits until the old deployment's parts are gone.
    collector = "--controllers=garbagecollector --secure-port=0 --leader-elect=false --kubeconfig"
    Server("collector", "kube-controller-manager", collector, Path(os.environ["KUBECONFIG"]))
    (scratch() / "flink-conf.yaml").write_text(
        "kubernetes.operator.health.probe.enabled: false\n"
        "kubernetes.operator.reconcile.interval: 3s\n"
        "kubernetes.operator.observer.progress-check.interval: 1s\n"
        "kubernetes.operator.observer.rest-ready.delay: 1s\n"
        "kubernetes.operator.rate-limiter.limit: 1000\n"
    )
    own = {"FLINK_CONF_DIR": scratch(), "OPERATOR_NAME": "lab", "OPERATOR_NAMESPACE": "default"}
    java = "-Xmx512m"
    main = ROOT / "lab/flink/operator/LenientOperator.java"
    return Server("operator", JVM, "operator", java, main, env={**os.environ, **own})


def run_pods(flink: Cluster, jar: Path, name: str) -> None:
    """Never returns. The job gets the overrides and the savepoint that the operator gave it."""
    jar_id, last = flink.upload(jar), None
    while True:
        time.sleep(1)
        deployment = get(f"deployment/{name}")
        if not deployment or deployment["metadata"]["uid"] == last:
            continue
        if not (files := get(f"configmap/flink-config-{name}")):
            continue
        last = deployment["metadata"]["uid"]
        settings = dict(re.findall("^(.*?): (.*)$", files["data"]["flink-conf.yaml"], re.M))
        request = {
            "entryClass": settings["$internal.application.main"],
            "programArgsList": settings["$internal.application.program-args"].split(";"),
            "savepointPath": settings.get("execution.savepoint.path"),
            "flinkConfiguration": {
                key: value for key, value in settings.items() if key.endswith("-overrides")
            },
        }
        http("POST", f"{flink.url}/jars/{jar_id}/run", json.dumps(request))
        ready = {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}
        patch(f"deployment/{name}", {"status": ready}, "--subresource status")
