"""The advice of NVIDIA's AutoTuner on an event log."""

import os
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from lab.processes import in_bash, output, scratch

_PACKAGES = "--no-deps spark-rapids-user-tools==26.8.4 pyspark==3.5.6"
_MAIN = "com.nvidia.spark.rapids.tool.qualification.QualificationMain"
# The rest of its advice, executors' memory included, is for a cluster with GPUs.
_FOR_ANY_CLUSTER = ("spark.sql.", "spark.locality.")


@cache
def autotuned(log: Path) -> dict[str, str]:
    tools = Path(output(in_bash("lab/python.sh", f"python_with autotuner {_PACKAGES}")).strip())
    [packages] = tools.parent.glob("lib/*/site-packages")
    jars = [*packages.glob("**/rapids-4-spark-tools*.jar"), packages / "pyspark/jars/*"]
    folder = Path(mkdtemp(dir=scratch()))
    output("zstd -d", log, "-o", folder / "log")
    java = ("java -XX:TieredStopAtLevel=1 -cp", Path(":".join(map(str, jars))), _MAIN)
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    output(*java, "--auto-tuner -o", folder, folder / "log", env=environment)
    [advice] = folder.glob("qual_core_output/tuning_apps/*/bootstrap.conf")
    lines = (line.removeprefix("--conf ") for line in advice.read_text().splitlines())
    usable = (line for line in lines if line.startswith(_FOR_ANY_CLUSTER) and "FILL_IN" not in line)
    return dict(line.split("=", 1) for line in usable)
