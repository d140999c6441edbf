#!/usr/bin/env bash
# weir autoscale --resource under Flink's Kubernetes operator. It needs root and Kubernetes' programs.
set -euo pipefail

PATH=${WEIR_CACHE:-$PWD/.cache}/kubernetes/bin:$PATH
if ! type etcd kube-apiserver kube-controller-manager kubectl >/dev/null; then
    echo "skipped: docs/lab.md says how to install these" >&2
    exit 77
fi
for version in 1.20.1 2.2.0; do
    for scheduler in adaptive default; do
        python3 -m tests.extra.flink_operator "$version" "$scheduler"
    done
done
