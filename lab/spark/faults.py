"""Jobs for the lab's hosts that have one fault each, and their twins without it."""

import math
from dataclasses import dataclass, replace

from lab.spark.suite import JOBS, LINKS_MBIT, Job


@dataclass(frozen=True)
class Fault:
    """Without a twin, the job is run again with the finding's own settings."""

    kind: str
    subject: str
    job: Job
    twin: Job | None = None
    slots: int = 1


def _fault(
    name: str, kind: str, subject: str, sql: str, parts: tuple[str, str] | None = None
) -> Fault:
    """The two parts go where the statements have `{}`."""
    if not parts:
        return Fault(kind, subject, Job(name, sql, link_mbit=LINKS_MBIT[1]))
    job, twin = (sql.replace("{}", part) for part in parts)
    first = Job(name, job, link_mbit=LINKS_MBIT[1])
    return Fault(kind, subject, first, replace(first, name=f"{name}-cured", statements=twin))


def _with(fault: Fault, settings: dict[str, str], slots: int = 1) -> Fault:
    twin = fault.twin and replace(fault.twin, settings=settings)
    return replace(fault, job=replace(fault.job, settings=settings), twin=twin, slots=slots)


def _changed(fault: Fault, job: dict[str, object], twin: dict[str, object]) -> Fault:
    cured = replace(fault.job, name=f"{fault.job.name}-cured", **twin)  # type: ignore[arg-type]
    return replace(fault, job=replace(fault.job, **job), twin=cured)  # type: ignore[arg-type]


_VISITS = """{} visits AS SELECT product % 100 AS shelf, second % 24 AS hour,
    regexp_extract(url, '/shop/([0-9]+)/', 1) AS shop, crc32(sha2(url, 512)) AS mark
    FROM clicks WHERE second % 2 = 0"""
_KEEPING = ("CREATE OR REPLACE TEMP VIEW", "CACHE TABLE")
_BY_STORE = "SELECT store, max(sha2(receipt, 256)) FROM sales GROUP BY 1"
_SHIPPING = """SELECT count(mark) FROM (SELECT /*+ REPARTITION(8) */ {} AS mark FROM clicks)
    WHERE rand() < 0.9"""
_PADDED = """SELECT count_if(sha2(note, 512) < '1') FROM (
    SELECT /*+ REPARTITION({}) */ repeat(name, 76 + int(rand())) AS note FROM customers)"""
_WITH_PEAKS = {
    "spark.executor.metrics.pollingInterval": "250",
    "spark.eventLog.logStageExecutorMetrics": "true",
}
_NOT_ADAPTIVE = {"spark.sql.adaptive.enabled": "false"}
_POINTS = ", ".join(f"_c{column} double" for column in range(8))

FAULTS = [
    Fault("recompute", "cache that does not fit", JOBS["logistic-regression"]),
    _fault("heavy-reports", "recompute", "repeats", f"""{_VISITS};
        SELECT shelf, max(md5(concat(shop, hour, mark))) FROM visits GROUP BY 1;
        SELECT hour, min(sha1(concat(shop, shelf, mark))) FROM visits GROUP BY 1;
        SELECT shop, max(md5(concat(hour, shelf, mark))) FROM visits GROUP BY 1""", _KEEPING),
    _changed(_fault("inferred-schema", "recompute", "infers", "SELECT sum(_c0 * _c7) FROM points"),
        {"points_schema": ""}, {"points_schema": _POINTS}),
    _fault("unread-cache", "recompute", "in vain", f"{{}} {_BY_STORE}",
        ("CACHE TABLE spare AS SELECT * FROM clicks;", "")),
    _with(_fault("missed-broadcast", "missed_broadcast", "SortMergeJoin", """
        SELECT category, sum(price), max(receipt) FROM sales JOIN products ON product = products.id
        GROUP BY 1"""), {"spark.sql.autoBroadcastJoinThreshold": "1k"}),
    _with(_fault("large-partitions", "spill", "too few partitions", """
        SELECT id, receipt, rank() OVER (PARTITION BY customer ORDER BY price) FROM sales"""),
        _NOT_ADAPTIVE | {"spark.sql.shuffle.partitions": "2", "spark.memory.fraction": "0.15"}),
    _with(_fault("many-partitions", "scheduling", "too many partitions",
        "SELECT id % 50, count(DISTINCT cost) FROM products GROUP BY 1"),
        _NOT_ADAPTIVE | {"spark.sql.shuffle.partitions": "600"}),
    _with(_fault("few-partitions", "idle", "too few partitions", """
        SELECT max(sha2(repeat(concat(name, place), 30), 512)) FROM (
            SELECT name, rank() OVER (PARTITION BY id % 1000 ORDER BY id) AS place
            FROM customers)"""), _NOT_ADAPTIVE | {"spark.sql.shuffle.partitions": "1"}),
    _changed(_fault("wide-shuffle", "shuffle", "shuffle", _SHIPPING.format("url")),
        {"link_mbit": LINKS_MBIT[0]},
        {"link_mbit": LINKS_MBIT[0], "statements": _SHIPPING.format("length(url) % 2")}),
    _fault("range-join", "cross_join", "without a key", """
        SELECT count(*) FROM products a JOIN products b ON {} a.id - b.id BETWEEN 0 AND 3
        AND a.id div 100 - b.id div 100 < 1""", ("", "a.id div 100 = b.id div 100 AND")),
    _fault("full-scan", "full_scan", "full scan",
        "SELECT max(receipt) FROM orders WHERE {} day % 1000 BETWEEN 70 AND 80",
        ("", "month = 2 AND")),
    _fault("small-output", "small_files", "writes", """
        INSERT OVERWRITE DIRECTORY '{output}' USING parquet
        SELECT /*+ REPARTITION({}) */ * FROM products""", ("300", "2")),
    _fault("large-broadcast", "large_broadcast", "large table", """
        SELECT /*+ {}(b) */ max(note) FROM customers a
        JOIN (SELECT id, repeat(name, 7) AS note FROM customers) b USING (id)""",
        ("BROADCAST", "MERGE")),
    _fault("outside-calls", "off_cpu", "wait for", "SELECT {} FROM clicks", (
        "if(second % 400 = 0, java_method('java.lang.Thread', 'sleep', 16L), url)",
        "sha2(repeat(url, 60), 256)")),
    _with(_fault("large-heap", "memory", "do not use", _BY_STORE),
        _WITH_PEAKS | {"spark.executor.memory": "8g"}),
    _with(_fault("large-driver", "memory", "driver does not use", _BY_STORE), _WITH_PEAKS | {
        "spark.driver.memory": "16g", "spark.executor.heartbeatInterval": "500ms"}),
    _with(_changed(_fault("huge-partitions", "large_partitions", "large partitions", ""),
        {"link_mbit": math.inf, "statements": _PADDED.format(2)},
        {"link_mbit": math.inf, "statements": _PADDED.format(10)}),
        {"spark.shuffle.compress": "false"}),
    _changed(_fault("lingering", "unused", "no job ran", _BY_STORE), {"lingers_s": 65}, {}),
]  # fmt: skip

FAULTY_JOBS = {job.name: job for one in FAULTS for job in (one.job, one.twin) if job}
