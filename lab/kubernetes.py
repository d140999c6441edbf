"""A Kubernetes control plane with its real scheduler. Its nodes are only objects: no pod runs."""

import json
import secrets
import shutil
import ssl
from pathlib import Path
from typing import Any
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

from lab import CACHE
from lab.processes import Words, output, scratch, wait_for
from lab.servers import Server

_HOME = CACHE / "kubernetes"
_PACKAGES = "kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd"
_URL = "https://127.0.0.1:6443"


def install() -> bool:
    """From conda-forge. False if that takes micromamba, and there is none."""
    if not (_HOME / "bin/kube-scheduler").exists() and shutil.which("micromamba"):
        output("micromamba create --yes --channel conda-forge --prefix", _HOME, _PACKAGES)
    return (_HOME / "bin/kube-scheduler").exists()


class ControlPlane:
    """Its ports are fixed, so make and use it on the network of one of the lab's hosts."""

    def __init__(self) -> None:
        self._token = secrets.token_hex()
        folder = scratch()
        certificate = folder / "apiserver.crt"
        (folder / "tokens").write_text(f"{self._token},lab,lab,system:masters\n")
        output("openssl genrsa -out", folder / "key")
        Server("etcd", _HOME / "bin/etcd", "--data-dir", folder / "etcd")
        flags = """--etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir=.
            --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens
            --service-account-key-file=key --service-account-signing-key-file=key
            --service-account-issuer=lab --service-cluster-ip-range=10.96.0.0/24
            --authorization-mode=RBAC
            --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"""
        Server("apiserver", _HOME / "bin/kube-apiserver", flags, cwd=folder).await_line("Serving")
        trust = HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
        self._opener = build_opener(ProxyHandler({}), trust)
        wait_for(120, "the API server", lambda: self.call("GET", "namespaces/default"))
        self._config = self._write_config(certificate)
        flags = "--secure-port=0 --leader-elect=false --kubeconfig"
        Server("scheduler", _HOME / "bin/kube-scheduler", flags, self._config)

    def _write_config(self, certificate: Path) -> Path:
        server = {"server": _URL, "certificate-authority": str(certificate)}
        config = {
            "clusters": [{"name": "lab", "cluster": server}],
            "users": [{"name": "lab", "user": {"token": self._token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        }
        (path := scratch() / "kubeconfig").write_text(json.dumps(config))
        return path

    def call(self, method: str, path: str, body: object = None) -> Any:
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{kind}"}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(
            Request(f"{_URL}/api/v1/{path}", data, headers, method=method)
        ) as got:
            return json.load(got)

    def kubectl(self, *arguments: Words) -> str:
        own = ("--kubeconfig", self._config, "--cache-dir", scratch() / "kubectl")
        return output(_HOME / "bin/kubectl", *own, *arguments)
