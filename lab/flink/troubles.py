"""Clusters and settings for the jobs of Troubles.java."""

import shlex

from lab.flink.cluster import Cluster
from lab.processes import Words, scratch

FRESH_METRICS = "metrics.fetcher.update-interval=900 web.refresh-interval=900"
ROCKSDB = "state.backend.type=rocksdb execution.checkpointing.incremental=true checkpoint=2"
DIRECT_READS = "state.backend.rocksdb.options-factory=weir.lab.DirectReads"
STATE_METRICS = """
    state.backend.rocksdb.metrics.block-cache-hit=true
    state.backend.rocksdb.metrics.block-cache-miss=true
    state.backend.rocksdb.metrics.block-cache-capacity=true
    state.backend.rocksdb.metrics.block-cache-usage=true
    state.latency-track.keyed-state-enabled=true
"""


def as_words(conf: str) -> str:
    """Lines of Flink's configuration, as weir prints them, in the lab's form."""
    return shlex.join(line.replace(": ", "=", 1) for line in conf.splitlines())


def cluster_with_state(version: str, *settings: Words, slots: int = 2) -> Cluster:
    """Each slot has 32 MiB of managed memory, unless the settings give more."""
    own = f"""
        taskmanager.memory.managed.size={32 * slots}m taskmanager.memory.task.heap.size=1g
        taskmanager.memory.task.off-heap.size=0m
        execution.checkpointing.dir=file://{scratch()}/checkpoints pipeline.object-reuse=true
    """
    return Cluster(slots, FRESH_METRICS, own, *settings, version=version)
