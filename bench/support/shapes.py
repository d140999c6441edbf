"""Spark logs, traces and folders of many shapes. Each function makes its input once, in the cache.

A `scale` of 10 gives a log or a trace of 50 to 130 MB, and one of 1 a tenth of that.
"""

import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from bench.support import inputs, kineto
from bench.support.harness import SAMPLES
from lab import CACHE, ROOT
from lab.processes import making, run, scratch
from lab.spark import logs

Shape = Callable[[int], Path]
FOLDER = CACHE / "shapes"


def _unpacked(packed: Path) -> Path:
    plain = scratch() / "plain"
    tool = {".zip": "unzip -p", ".gz": "gzip -dc"}.get(packed.suffix, "zstd -dc")
    with plain.open("w") as file:
        run(tool, packed, stdout=file)
    return plain


def _repeated(packed: Path) -> Shape:
    """A real application that goes on: its jobs again and again, with later ids and times."""

    def make(scale: int) -> Path:
        log = FOLDER / f"{packed.name.partition('.')[0]}-{scale}"
        if not log.exists():
            plain = _unpacked(packed)
            logs.replicate(plain, scale * max(1, round(1e7 / plain.stat().st_size)), log)
        return log

    return make


def _profile(scale: int) -> Path:
    path = FOLDER / f"profile-{scale}"
    if not path.exists():
        with making(path) as partial:
            kineto.write_profile(partial, scale * 1e7, has_stacks=False)
    return path


_FIXTURES = ROOT / "tests/fixtures"
REAL_LOGS: dict[str, Shape] = {
    "tasks": _repeated(_FIXTURES / "spark/tiny.zstd"),
    "plans": _repeated(_FIXTURES / "spark/adaptive.zstd"),
    "micro-batches": _repeated(_FIXTURES / "spark/streaming.zstd"),
    "FAIR pools": _repeated(_FIXTURES / "spark-irregular/sharing-pool.4.zstd"),
    "small jobs": _repeated(_FIXTURES / "spark/driver.zstd"),
}
# These have only the members that weir reads, so a byte holds about ten times the work.
LEAN_LOGS: dict[str, Shape] = {
    "lean tasks": lambda n: inputs.spark_log(jobs=10, stages=1, tasks=2000 * n, executors=25),
    "lean jobs": lambda n: inputs.spark_log(jobs=10_000 * n, stages=1, tasks=1, executors=2),
    "lean queries": lambda n: inputs.spark_log(
        jobs=1500 * n, stages=2, tasks=4, executors=2, sql=True
    ),
}
TRACES: dict[str, Shape] = {
    "trace": lambda n: inputs.trace(activities=60_000 * n, workers=48, operators=12),
    "GPU profile": _profile,
}


def public_logs() -> dict[str, Path]:
    """Those over 50 MB, unpacked, if they are there."""
    found = {}
    for name, packed in {
        "EMR": SAMPLES.parent / "field/spark/emr.zip",
        "TPC-DS": SAMPLES / "spark/nds_q72_dataproc_2_2.zstd",
        "Databricks": SAMPLES / "spark/databricks_rollover/eventlog.gz",
    }.items():
        if packed.exists():
            found[name] = FOLDER / name
            if not found[name].exists():
                with making(found[name]) as partial:
                    shutil.move(_unpacked(packed), partial)
    return found


def packed(log: Path, tool: str) -> Path:
    path = FOLDER / f"{log.name}.{tool}"
    if not path.exists():
        with making(path) as partial, partial.open("w") as file:
            run(tool, "-1 --stdout", log, stdout=file)
    return path


def many_logs(count: int, kind: str = "", other_files: int = 0) -> Path:
    """Copies of a real log of 39 kB, each with an id of its own: a folder, a zip or a tar.gz."""
    path = FOLDER / f"many-{count}-{other_files}{kind}"
    if path.exists():
        return path
    log = (_FIXTURES / "spark/minimal").read_bytes()
    names = (b"local-%d" % (1772366400000 + at) for at in range(count + other_files))
    files = (
        (name.decode(), re.sub(rb"local-\d{13}", name, log)) if at < count else (f"{at}", b"other")
        for at, name in enumerate(names)
    )
    with making(path) as partial:
        if kind == ".zip":
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
                for name, content in files:
                    zipped.writestr(name, content)
        elif kind:
            with tarfile.open(partial, "w:gz", compresslevel=1) as tar:
                for name, content in files:
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    tar.addfile(member, BytesIO(content))
        else:
            partial.mkdir(exist_ok=True)
            for name, content in files:
                (partial / name).write_bytes(content)
    return path
