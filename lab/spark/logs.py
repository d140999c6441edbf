"""Plain event logs: recording them, timing them without weir, and making them longer."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from subprocess import PIPE
from typing import Any

from lab import CACHE, ROOT
from lab.processes import fail, making, run, scratch, start

RUNS = CACHE / "spark/runs"
_EVENT = '{"Event":"SparkListener'

# The keys whose numbers `replicate` shifts, and what those are.
_SHIFTED = {
    '"Job ID":': "job",
    '"Stage ID":': "stage",
    '"Stage IDs":[': "stage",
    '],"Parent IDs":[': "stage",  # A stage's parents follow the end of its RDDs.
    '"Task ID":': "task",
    '"RDD ID":': "rdd",
    '","Parent IDs":[': "rdd",
    '"executionId":': "query",
    '"rootExecutionId":': "query",
    '"spark.sql.execution.id":"': "query",
    '"spark.sql.execution.root.id":"': "query",
    '"streaming.sql.batchId":"': "batch",
    '"accumulatorId":': "accumulator",
    '{"ID":': "accumulator",
    '"time":': "time",
    '"Submission Time":': "time",
    '"Completion Time":': "time",
    '"Launch Time":': "time",
    '"Finish Time":': "time",
    '"Timestamp":': "time",
}
_NUMBERS = re.compile(rf"({'|'.join(map(re.escape, _SHIFTED))})(\d+(?:,\d+)*)")
_WORK = re.compile(r'{"Event":"(SparkListener(Job|Stage|Task)|org.apache.spark.sql.execution.ui)')


def record(folder: Path, names: Iterable[str], **options: Any) -> None:
    """Records, in one JVM, those of the runs that the folder lacks."""
    if missing := [name for name in names if not (folder / name).exists()]:
        run(ROOT / "lab/spark/run", folder, *missing, stdout=sys.stderr, **options)


class Recorder:
    """Records one run after another in a JVM that stays warm, until the end of a `with` block."""

    def __init__(self, folder: Path, script: str) -> None:
        self._folder = folder
        self._messages = CACHE / "spark-recorder.log"
        with self._messages.open("w") as messages:
            command = (ROOT / "lab/spark" / script, folder)
            self._process = start(*command, stdin=PIPE, stdout=PIPE, stderr=messages)

    def record(self, name: str, settings: str = "") -> Path:
        assert self._process.stdin and self._process.stdout
        print(f"{name} {settings}".strip(), file=self._process.stdin, flush=True)
        if not self._process.stdout.readline():
            fail(f"{name}: see {self._messages}")
        return self._folder / name

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()


def _lines(log: Path, kind: str) -> Iterator[str]:
    with log.open() as file:
        yield from (line for line in file if line.startswith(_EVENT + kind))


def count_events(log: Path, kind: str) -> int:
    return sum(1 for _ in _lines(log, kind + '"'))


def job_span_s(log: Path) -> float:
    """From the first job's submission to the last job's end, by Spark's clock, without warm-up."""
    starts = map(json.loads, _lines(log, "JobStart"))
    ends = map(json.loads, _lines(log, "JobEnd"))
    measured = (job for job in starts if job["Properties"].get("spark.jobGroup.id") != "warm-up")
    first_ms = min(job["Submission Time"] for job in measured)
    last_ms = max(job["Completion Time"] for job in ends)
    return (last_ms - first_ms) / 1000


def replicate(log: Path, copies: int, result: Path) -> None:
    """Writes a log in which the jobs of another run that many times, one copy after another."""
    lines = log.read_text().splitlines(keepends=True)
    work = [at for at, line in enumerate(lines) if _WORK.match(line)]
    texts = _NUMBERS.split("".join(lines[at] for at in work))
    found = [
        (_SHIFTED[key], [int(number) for number in numbers.split(",")])
        for key, numbers in zip(texts[1::3], texts[2::3], strict=True)
    ]
    stride: dict[str, int] = {}
    for kind, numbers in found:
        stride[kind] = max(stride.get(kind, 0), max(numbers) + 1)
    stride["time"] += 10 - min(each[0] for kind, each in found if kind == "time" and each[0])

    def shifted(kind: str, number: int, copy: int) -> str:
        is_unset = kind == "time" and not number  # The task has not finished.
        return str(0 if is_unset else number + copy * stride[kind])

    with making(result) as partial, partial.open("w") as out:
        out.writelines(lines[: work[-1] + 1])
        for copy in range(1, copies):
            texts[2::3] = [",".join(shifted(kind, n, copy) for n in each) for kind, each in found]
            out.write("".join(texts))
        end_ms = json.loads(lines[-1])["Timestamp"] + (copies - 1) * stride["time"]
        out.write(f'{_EVENT}ApplicationEnd","Timestamp":{end_ms}}}\n')


def unpack_fixture(name: str) -> Path:
    log = scratch() / name
    run("zstd --quiet --force -d", ROOT / f"tests/fixtures/spark/{name}.zstd", "-o", log)
    return log


def tiny_tasks() -> Path:
    """A real log that is nearly all tasks, 20 times over."""
    log = RUNS / "tasks/tiny.4"
    if not log.exists():
        replicate(unpack_fixture("tiny"), 20, log)
    return log
