#!/usr/bin/env bash
# The Timely adapter's own tests. Among them: random moves change no output, in threads and processes.
source tests/support/cli.sh
source lab/timely/common.sh
timely_has_cargo || exit 77
timeout 600 cargo test --quiet --locked --manifest-path adapters/timely/Cargo.toml --tests
