#!/usr/bin/env bash
# Opens reports, and the page of weir serve, in headless Chromium.
set -euo pipefail

web/install
node web/test/checks.js
node web/test/reports.js
node web/test/one_run.js
node web/test/many_runs.js
node web/test/cluster.js
node web/test/served.js
node web/test/health.js
