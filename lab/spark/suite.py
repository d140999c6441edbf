"""The jobs that run on the lab's hosts, their inputs, and which of them are held out.

A job has about ten seconds of CPU work at scale 1. The scale multiplies each table's files.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from lab import CACHE

LINKS_MBIT = (20, 200)


@dataclass(frozen=True)
class Table:
    """`columns` are SQL over the row's `id`. A table with one column is a text file."""

    files: int
    rows_per_file: int
    columns: list[str]
    grows: bool = True
    partition_by: str | None = None

    def size_at(self, scale: float) -> tuple[int, int]:
        """The files and the rows."""
        files = self.files * (scale if self.grows else 1)
        return math.ceil(files), round(files * self.rows_per_file)


def _below(limit: object, seed: object) -> str:
    return f"pmod(xxhash64(id, {seed}), {limit})"


def _zipf(limit: object, seed: object) -> str:
    return f"bigint(pow({limit}, {_below(1_000_000, seed)} / 1e6))"


def _joined(separator: str, count: int, item: str) -> str:
    return f"array_join(transform(sequence(1, {count}), i -> {item}), '{separator}')"


_CUSTOMERS = "bigint(400000 * :scale)"
_PAGES = "bigint(40000 * :scale)"
TABLES = {
    "sales": Table(24, 125_000, [
        "id",
        f"{_below(_CUSTOMERS, 1)} AS customer",
        f"{_zipf(20_000, 2)} AS product",
        f"int({_below(300, 3)}) AS store",
        f"date_add(date'2024-01-01', int({_below(730, 4)})) AS day",
        f"int({_below(20, 5)}) + 1 AS quantity",
        f"cast({_below(50_000, 6)} / 100 AS decimal(12, 2)) AS price",
        f"cast({_below(30, 7)} / 100 AS decimal(4, 2)) AS discount",
        "hex(xxhash64(id)) AS receipt",
    ]),
    "clicks": Table(28, 60_000, [
        f"{_below(_CUSTOMERS, 8)} AS customer",
        f"{_below(2_592_000, 9)} AS second",
        f"{_zipf(20_000, 10)} AS product",
        f"concat('/shop/', {_below(40, 11)}, '/item?ref=', hex(xxhash64(id, 12)), '&lang=',"
        f" elt(int({_below(3, 13)}) + 1, 'en', 'de', 'fr')) AS url",
    ]),
    "customers": Table(4, 100_000, [
        "id", "sha1(string(id)) AS name", f"int({_below(25, 14)}) AS country",
    ]),
    "products": Table(1, 20_000, [
        "id", f"concat('kind-', {_below(60, 15)}) AS category", f"{_below(200, 16)} AS cost",
    ], grows=False),
    "stores": Table(1, 300, ["int(id) AS id", f"{_below(12, 17)} AS region"], grows=False),
    "orders": Table(2, 900_000, [
        "int(id % 12) AS month", f"int(id % 12) * 30 + {_below(30, 18)} AS day",
        "hex(xxhash64(id)) AS receipt",
    ], partition_by="month"),
    "documents": Table(32, 4_000, [_joined(" ", 50, f"conv({_zipf(100_000, 'i')}, 10, 36)")]),
    "records": Table(20, 24_000, [_joined("", 16, "hex(xxhash64(id, i))")]),
    "points": Table(24, 10_000, [_joined(",", 8, f"{_below(2000, 'i')} / 1000 - 1")]),
    "links": Table(16, 2_500, [f"concat(id, ' ', {_joined(' ', 12, _below(_PAGES, 'i'))})"]),
}  # fmt: skip


def inputs(scale: float) -> Path:
    return CACHE / f"spark/suite/{scale:g}x"


def has_inputs(scale: float) -> bool:
    return all((inputs(scale) / name / "_SUCCESS").exists() for name in TABLES)


@dataclass(frozen=True)
class Job:
    """Its statements are SQL, with the functions of udfs.py. Without any, RddJobs.java has it."""

    name: str
    statements: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    is_held_out: bool = False
    link_mbit: float = 0
    points_schema: str | None = None  # Reads the points as CSV; with "", it infers their schema.
    lingers_s: float = 0  # Before it stops.


# Spark's sizes are made for far more data, so they shrink with it: each file is one task.
SETTINGS = {
    "spark.sql.files.maxPartitionBytes": "16m",
    "spark.sql.files.openCostInBytes": "16m",
    "spark.sql.shuffle.partitions": "48",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "4m",
    # Hadoop does not count the bytes of vectored reads from a local disk.
    "spark.hadoop.parquet.hadoop.vectored.io.enabled": "false",
}
# With Spark's own advisory size, an adaptive plan makes about one partition for each slot.
_BY_SLOTS = {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "64m"}
_LITTLE_MEMORY = {"spark.memory.fraction": "0.15"}

_FAMILIES = {
    "aggregate": [
        Job("pricing-summary", """
            SELECT store % 7, year(day), sum(quantity), sum(price * (1 - discount)),
                sum(price * quantity * (1 - discount) * 1.19), avg(price), avg(discount),
                stddev(price), approx_count_distinct(customer)
            FROM sales GROUP BY 1, 2 ORDER BY 1, 2"""),
        Job("url-parsing", """
            SELECT regexp_extract(url, '/shop/([0-9]+)/', 1), str_to_map(url, '&', '=')['lang'],
                count(*), max(crc32(sha2(url, 512)))
            FROM clicks GROUP BY 1, 2"""),
        Job("distinct-buyers", """
            SELECT store, count(DISTINCT customer), count(DISTINCT product)
            FROM sales GROUP BY store""", _BY_SLOTS),
        Job("sales-cube", """
            SELECT store, quarter(day), quantity, sum(price), count(*)
            FROM sales GROUP BY CUBE (store, quarter(day), quantity)"""),
        Job("json-export", """
            INSERT OVERWRITE DIRECTORY '{output}' USING json OPTIONS (compression 'gzip')
            SELECT * FROM clicks"""),
    ],
    "sort": [
        Job("sort-receipts", "SELECT receipt, id, customer, price FROM sales ORDER BY receipt"),
        Job("sessions", """
            SELECT pauses, count(*) FROM (
                SELECT customer, count_if(gap > 1800) AS pauses, max(previous) AS last FROM (
                    SELECT customer, second - lag(second) OVER visit AS gap,
                        lag(url) OVER visit AS previous
                    FROM clicks WINDOW visit AS (PARTITION BY customer ORDER BY second))
                GROUP BY customer)
            WHERE last IS NOT NULL GROUP BY pauses"""),
        Job("spilling-ranks", """
            SELECT id, receipt, rank() OVER (PARTITION BY store ORDER BY price DESC) FROM sales""",
            _BY_SLOTS | _LITTLE_MEMORY),
        Job("spilling-archive", """
            INSERT OVERWRITE DIRECTORY '{output}' USING parquet
            SELECT * FROM clicks ORDER BY second""", _BY_SLOTS | _LITTLE_MEMORY),
    ],
    "join": [
        Job("merge-join", """
            SELECT store, count(*), max(url) FROM sales JOIN clicks USING (customer, product)
            GROUP BY store"""),
        Job("star-join", """
            SELECT region, category, date_format(day, 'yyyy-MM'),
                sum(quantity * (price * (1 - discount) - cost))
            FROM sales JOIN products ON product = products.id JOIN stores ON store = stores.id
            GROUP BY 1, 2, 3"""),
        # The customers are broadcast at scale 0.25, and shuffled at scale 1.
        Job("outgrown-broadcast", """
            SELECT country, sum(price), max(crc32(concat(name, receipt)))
            FROM sales JOIN customers ON customer = customers.id GROUP BY country"""),
        Job("top-customers", """
            WITH spent AS (SELECT customer, sum(price) AS total FROM sales GROUP BY customer),
                seen AS (SELECT customer, count(*) AS visits FROM clicks GROUP BY customer)
            SELECT name, total / visits FROM spent JOIN seen USING (customer)
                JOIN customers ON customer = customers.id
            ORDER BY 2 DESC LIMIT 100""", _BY_SLOTS),
        Job("skewed-join", """
            SELECT /*+ MERGE(products) */ category, max(sha2(concat(url, cost), 256))
            FROM clicks JOIN products ON if(second % 4 = 0, 1, product) = products.id
            GROUP BY category"""),
    ],
    "shuffle": [Job("group-records"), Job("sort-records"), Job("word-count")],
    "iterate": [
        Job("logistic-regression"),
        Job("k-means"),
        Job("page-rank"),
        Job("dashboard", """
            CACHE TABLE recent AS SELECT store, product, day, quantity, price FROM sales;
            SELECT store, sum(price) FROM recent GROUP BY store;
            SELECT day, avg(quantity) FROM recent GROUP BY day;
            SELECT product, max(price) FROM recent WHERE quantity > 10 GROUP BY product"""),
    ],
    "python": [
        Job("python-udf", """
            SELECT language(url), count(*) FROM clicks WHERE second % 3 = 0 GROUP BY 1"""),
        Job("pandas-groups", """
            SELECT store, month(day), trimmed_mean(double(price)) FROM sales GROUP BY 1, 2"""),
        Job("pandas-scores", """
            SELECT store, avg(score(double(price), quantity)) FROM sales GROUP BY store"""),
    ],
}  # fmt: skip


def _split() -> Iterator[Job]:
    """Every second job of a family is held out. On each side, the link rates alternate."""
    for number, family in enumerate(_FAMILIES.values()):
        for place, job in enumerate(family):
            link_mbit = LINKS_MBIT[(number + 1 + (place + 1) // 2) % 2]
            yield replace(job, is_held_out=place % 2 == 1, link_mbit=link_mbit)


JOBS = {job.name: job for job in _split()}
