#!/usr/bin/env bash
# See the Python file of this name. It needs root.
exec python3 -m tests.extra.cluster_kubernetes "$@"
