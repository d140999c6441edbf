"""Measures commands, and prints figures as rows. End with `finish`, which sets the exit status.

A row may have a floor and a goal. Both are conditions such as "x < 3" or "x > 18 && x < 22". A
broken floor fails the run, and a missed goal is only reported. A missing figure fails at once.
"""

import json
import math
import operator
import os
import re
import resource
import sys
import time
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from typing import Any, NoReturn, TypeVar

from lab import CACHE, ROOT, WEIR
from lab.processes import Words, fail, making, output, run, scratch

Case = TypeVar("Case")

SAMPLES = Path(os.environ.get("WEIR_SAMPLES") or ROOT.parent / "shared/samples")

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_floors_held: list[bool] = []
_goals_met: list[bool] = []


def _meets(value: float, condition: str) -> bool:
    verdicts = []
    for part in condition.split(" && "):
        match = re.fullmatch(r"x ([<>]=?|==) (-?\d[\d.e+-]*)", part)
        if not match:
            fail(f"'{condition}' is not a condition on x")
        verdicts.append(_COMPARISONS[match[1]](value, float(match[2])))
    return all(verdicts)


def say(line: str = "") -> None:
    print(line, flush=True)


def heading(title: str) -> None:
    say(f"\n{title}")


def row(label: str, value: float | None, unit: str = "", floor: str = "", goal: str = "") -> None:
    if not isinstance(value, int | float) or not math.isfinite(value):
        fail(f"{label}: {value!r} is not a measurement")
    line = f"  {label:52} {value:9.{4 if 0 < value < 0.1 else 2}f} {unit:5}"
    if floor:
        _floors_held.append(_meets(value, floor))
        line += f"  floor {floor}: {'held' if _floors_held[-1] else 'BROKEN'}"
    if goal:
        _goals_met.append(_meets(value, goal))
        line += f"  goal {goal}: {'met' if _goals_met[-1] else 'missed'}"
    say(line)


def check(label: str, is_true: bool) -> None:
    row(label, is_true, floor="x == 1")


def time_row(label: str, time_ms: float, floor: str, goal: str = "") -> None:
    """A time depends on the machine, so its floor is on its ratio to what gzip takes now."""
    row(label, time_ms, "ms", goal=goal)
    numbers = CACHE / "numbers"
    if not numbers.exists():
        with making(numbers) as partial:
            partial.write_text("".join(f"{number}\n" for number in range(1_000_000, 1_500_000)))
    megabyte_ms = 1000 * measure(5, "gzip --stdout", numbers).cpu_s / megabytes(numbers)
    row("  as long as gzip takes for 1 MB", time_ms / megabyte_ms, "times", floor)


def finish() -> NoReturn:
    broken, missed = _floors_held.count(False), _goals_met.count(False)
    name = Path(sys.argv[0]).stem
    heading(f"{name}: {broken} of {len(_floors_held)} floors broken, {missed} goals missed")
    sys.exit(0 if _floors_held and not broken else 1)


def skip(reason: str) -> NoReturn:
    say(f"skipped: {reason}")
    sys.exit()


def choose(choices: Collection[str], named: Sequence[str]) -> list[str]:
    """Those that the arguments name, or else all."""
    if unknown := [name for name in named if name not in choices]:
        print(f"there is no {unknown[0]}; choose from: {' '.join(choices)}", file=sys.stderr)
        sys.exit(2)
    return list(named or choices)


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wall_time_s(*command: Words, ok: Container[int] = (0,)) -> float:
    start_s = time.perf_counter()
    run(*command, stdout=DEVNULL, stderr=PIPE, ok=ok)
    return time.perf_counter() - start_s


def measure(repeats: int, *command: Words, ok: Container[int] = (0,)) -> Cost:
    """The median time, the least CPU time and the highest memory of that many runs."""
    # GNU time finds the peak, since that of Python's own child would include Python's memory.
    peak = scratch() / "peak"
    walls_s, cpus_s, peaks_kib = [], [], []
    for _ in range(repeats):
        before_s = _children_cpu_s()
        walls_s.append(wall_time_s("/usr/bin/time -q -f %M -o", peak, *command, ok=ok))
        cpus_s.append(_children_cpu_s() - before_s)
        peaks_kib.append(int(peak.read_text()))
    return Cost(median(walls_s), min(cpus_s), max(peaks_kib) * 1024 / 1e6)


def measure_briefly(*command: Words, ok: Container[int] = (0,)) -> Cost:
    """Of as many runs as fit in half a second, at most 7, after a first; or else of the first."""
    first = measure(1, *command, ok=ok)
    repeats = min(int(0.5 / first.wall_s), 7)
    return measure(repeats, *command, ok=ok) if repeats else first


def in_turns(
    pairs: int, measure_one: Callable[[Case], float], one: Case, other: Case
) -> list[tuple[float, float]]:
    """Figures of two cases. They take turns at going first, so that a busy spell strikes both."""
    results = []
    for pair in range(pairs):
        figure = {case: measure_one(case) for case in ((other, one) if pair % 2 else (one, other))}
        results.append((figure[one], figure[other]))
    return results


def memory_mb(pid: int, field: str) -> float:
    """Of a running process: VmRSS is its memory now, and VmHWM its peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def megabytes(file: Path) -> float:
    return file.stat().st_size / 1e6


def program(name: str) -> Path:
    """That of bench/NAME.c, which a build with -DWEIR_BENCH=ON puts beside weir."""
    return WEIR.with_name(f"bench_{name}")


def figures(*command: Words) -> list[float]:
    """The numbers that it prints."""
    return [float(word) for word in output(*command).split()]


def ask_weir(*arguments: Words, ok: Container[int] = (0,)) -> Any:
    return json.loads(output(WEIR, *arguments, "--json", ok=ok))


def expect_count(count: int, counted: str, *source: Words) -> None:
    """This also brings the source into the page cache."""
    if ask_weir("explain", *source)["counts"][counted] != count:
        fail(f"weir does not find {count} {counted} in {source[0]}")


def json_lines(*files: Path) -> list[Any]:
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def write_json_lines(file: Path, values: Collection[object]) -> Path:
    file.write_text("".join(json.dumps(value) + "\n" for value in values))
    return file


def write_table(file: Path, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    file.write_text("".join("\t".join(map(str, cells)) + "\n" for cells in [columns, *rows]))


def error_percent(predicted: float, real: float) -> float:
    return 100 * (predicted / real - 1)


def percent_true(truths: Collection[bool]) -> float:
    return 100 * sum(truths) / len(truths)
