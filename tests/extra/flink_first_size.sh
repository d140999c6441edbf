#!/usr/bin/env bash
# See the Python file of this name.
exec python3 -m tests.extra.flink_first_size
