"""Runs a notebook, saves the cell of its report, and asks sessions with other kinds of log."""

import sys
import tempfile
from pathlib import Path

import nbformat
import weir
from nbclient import NotebookClient
from pyspark.sql import SparkSession

notebook = nbformat.read(sys.argv[1], as_version=4)
NotebookClient(notebook).execute()
report, findings, predictions, size = (
    output.data
    for cell in notebook.cells
    for output in cell.get("outputs", [])
    if output.output_type == "execute_result"
)
print(report["text/plain"], findings["text/plain"], predictions["text/plain"], sep="\n")
print(size["text/plain"])
assert "<td>skew</td>" in findings["text/html"]
assert "cannot tell" not in report["text/plain"] + size["text/plain"]
assert predictions["text/html"].count("<tr>") == 3
Path(sys.argv[2]).write_text(report["text/html"])


def refusal(session: SparkSession) -> str:
    try:
        weir.explain(session)
    except weir.Error as error:
        return str(error)
    return ""


for rolling, codec in ("true", "zstd"), ("false", "zstd"), ("false", ""), ("true", "snappy"):
    with tempfile.TemporaryDirectory(suffix=" logs") as folder:
        settings = {
            "enabled": "true",
            "dir": folder,
            "rolling.enabled": rolling,
            "compress": "true" if codec else "false",
            "compression.codec": codec or "zstd",
        }
        spark = SparkSession.builder.config(
            map={f"spark.eventLog.{key}": value for key, value in settings.items()}
        ).getOrCreate()
        for jobs in 1, 2:
            spark.range(1000, numPartitions=3).collect()
            counts = weir.explain(spark).counts
            assert (counts["jobs"], counts["tasks"]) == (jobs, 3 * jobs), (settings, counts)
        spark.stop()
        assert "has stopped" in refusal(spark)

spark = (
    SparkSession.builder.config("spark.eventLog.dir", tempfile.mkdtemp(dir="."))
    .config("spark.eventLog.compression.codec", "lz4")
    .getOrCreate()
)
assert "holds back" in refusal(spark)
spark.stop()
spark = SparkSession.builder.config("spark.eventLog.enabled", "false").getOrCreate()
assert "spark.eventLog.enabled=true" in refusal(spark)
spark.stop()
