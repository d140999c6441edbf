#!/usr/bin/env bash
# The time of one autoscaling decision. Needs a build with -DWEIR_BENCH=ON.
set -euo pipefail
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

heading "Autoscaling"
row "a decision for 1,000 operators" "$("$(dirname "$weir")/bench_scale_decision")" ms 'x < 1'
finish
