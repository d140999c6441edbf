#!/usr/bin/env bash
# On real Storm and on Heron's simulator: planted causes rank first, and small topologies grow to their rate.
set -euo pipefail

python3 -m bench.storm_heron storm-causes heron-causes few heron
