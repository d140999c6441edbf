#!/usr/bin/env bash
# The live page in headless Chromium, while weir undoes a step of one job on real Flink, refuses to
# touch another, and finds why a third keeps failing. Then the cluster goes away.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
# shellcheck source=lab/flink/common.sh
source lab/flink/common.sh
trap 'lab_stop; rm -rf "$scratch"' EXIT

web/install
flink_start 2.2.0 24 "${quick_settings[@]}"
submit capped query=q1 parallelism=2 rate=60 cost=0.01 trouble=cap by=30 >/dev/null
submit unsaved query=q1 rate=30 checkpoint=0 >/dev/null
submit poisoned query=poison bad=5 restarts=fixed-delay restart-strategy.fixed-delay.attempts=999 \
    restart-strategy.fixed-delay.delay=5s >/dev/null
node web/test/live_troubles.js "$flink_url" "$flink_pid"
