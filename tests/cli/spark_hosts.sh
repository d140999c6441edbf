#!/usr/bin/env bash
# Jobs with one fault each, recorded on two hosts: each has its finding, and its twin has not.
# shellcheck source=tests/support/cli.sh
source tests/support/cli.sh
logs=tests/fixtures/spark-hosts

# finds JOB KIND PATTERN
finds() {
    local has="any(.findings[]; .kind == \"$2\" and (.message | test(\"$3\")))"
    expect_json "$has" explain "$logs/$1.zstd"
    expect_json "$has | not" explain "$logs/$1.cured.zstd"
}
# CACHE TABLE counts its own rows, which is no use of the cache.
finds unread-cache recompute 'Nothing used the cache'
finds range-join cross_join 'has no key'
finds full-scan full_scan 'all 12 partitions'
# Its write follows a shuffle directly, so no task counts anything for its nodes.
finds small-output small_files 'wrote 300 files'
finds large-broadcast large_broadcast '131 MiB'
