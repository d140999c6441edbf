"""The driver of the suite's jobs. Its JVM stays warm from one application to the next.

It takes a JSON list on each line of stdin, and prints a line when it has done that.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from lab.spark import udfs
from lab.spark.everyday import EVERYDAY_JOBS
from lab.spark.faults import FAULTY_JOBS
from lab.spark.suite import JOBS, TABLES, inputs


class Driver:
    def __init__(self, output: Path) -> None:
        self._output = output
        self._schemas: dict[str, Any] = {}

    def start(self, settings: dict[str, str], executors: int) -> None:
        self._spark = SparkSession.Builder().config(map=settings).getOrCreate()
        udfs.register(self._spark)
        # The driver has a block manager too.
        while self._spark._jsc.sc().getExecutorMemoryStatus().size() <= executors:
            time.sleep(0.05)

    def generate(self, scale: float, names: list[str]) -> None:
        for name in names:
            table, folder = TABLES[name], inputs(scale) / name
            if not (folder / "_SUCCESS").exists():
                files, count = table.size_at(scale)
                ids = self._spark.range(0, count, 1, files)
                rows = ids.selectExpr([sql.replace(":scale", str(scale)) for sql in table.columns])
                kind = "text" if len(table.columns) == 1 else "parquet"
                rows.write.save(str(folder), kind, "overwrite", table.partition_by)

    def open(self, scale: float) -> None:
        """Only the first call runs jobs, which read the schemas."""
        self._inputs = inputs(scale)
        for name in (name for name, table in TABLES.items() if len(table.columns) > 1):
            folder = str(self._inputs / name)
            if name not in self._schemas:
                self._schemas[name] = self._spark.read.parquet(folder).schema
            self._spark.read.schema(self._schemas[name]).parquet(folder).createOrReplaceTempView(
                name
            )

    def run(self, name: str) -> None:
        job = (JOBS | FAULTY_JOBS | EVERYDAY_JOBS)[name]
        if not (statements := job.statements):
            self._spark._jvm.weir.lab.RddJobs.run(name, self._spark._jsc, str(self._inputs))
            return
        if (schema := job.points_schema) is not None:
            points = str(self._inputs / "points")
            rows = self._spark.read.csv(points, schema or None, inferSchema=not schema)
            rows.createOrReplaceTempView("points")
        for statement in statements.format(output=self._output).split(";"):
            result = self._spark.sql(statement)
            if result.columns:
                result.write.save(format="noop", mode="overwrite")
        time.sleep(job.lingers_s)

    def submit(self, settings: dict[str, str], name: str, scale: float) -> None:
        """A whole application, which does not wait for executors before its first job."""
        with SparkContext(conf=SparkConf().setAll(list(settings.items()))) as spark:
            spark._jvm.weir.lab.RddJobs.run(name, spark._jsc, str(inputs(scale)))

    def stop(self) -> None:
        system = self._spark._jvm.System
        self._spark.stop()
        system.gc()  # So that no run pays for the garbage of the one before.


def main() -> None:
    driver = Driver(Path(sys.argv[1]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        getattr(driver, method)(*arguments)
        print(flush=True)


if __name__ == "__main__":
    main()
