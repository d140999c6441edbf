#!/usr/bin/env bash
# On real Flink: idle splits, a poison record, expiring checkpoints and slow functions in chains each
# get their finding, and their twins none.
set -euo pipefail

python3 -m bench.flink_troubles
