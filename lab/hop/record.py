"""Records runs of the lab's flows and workflows on Hop. What is recorded already is only read."""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lab import CACHE, ROOT
from lab.processes import Words, making, output, run

_FLOWS = CACHE / "hop/flows"
_RUNS = CACHE / "hop/runs"
_HOP = ROOT / "lab/hop/run"
ROUNDS = 3


@cache
def files() -> dict[str, Path]:
    """By name, in the order of the catalog."""
    names = output(_HOP, "write", _FLOWS).split()
    return {name: next(_FLOWS.glob(f"{name}.h??")) for name in names}


def _command(cores: int, *arguments: Words) -> tuple[Words, ...]:
    return f"taskset -c 0-{cores - 1}", _HOP, *arguments


def _measured(name: str, count: int, *arguments: Words) -> Path:
    """Keeps the last `count` runs, with those that they called. The others are the warm-up."""
    file = _RUNS / f"{name}.json"
    if not file.exists():
        with making(file) as partial:
            measure = ROOT / "adapters/steps/weir-measure"
            run(measure, "-o", partial, *_command(2, *arguments), stdout=sys.stderr)
            measured = json.loads(partial.read_text())
            ends = [0] + [at + 1 for at, one in enumerate(measured["runs"]) if "caller" not in one]
            del measured["runs"][: ends[-count - 1]]
            partial.write_text(json.dumps(measured))
    return file


def _timed(name: str, repeats: int, *command: Words) -> dict[str, list[float]]:
    file = _RUNS / f"{name}.tsv"
    if not file.exists():
        with making(file) as partial:
            partial.write_text("".join(output(*command) for _ in range(repeats)))
    times_s = defaultdict(list)
    for cells in (line.split("\t") for line in file.read_text().splitlines()):
        if len(cells) == 4:
            times_s[cells[0]].append(float(cells[3]))
    return times_s


def warm_sample(name: str, share: float, flows: Sequence[Path]) -> Path:
    """One run of each on that share of its rows, under the agent, in one warm JVM on 2 cores."""
    return _measured(name, len(flows), "time", share, 1, *flows)


def warm_times_s(name: str, cores: int, flows: Sequence[Path]) -> dict[str, list[float]]:
    """Each one's rounds on all its rows, in another warm JVM, without the agent."""
    return _timed(name, 1, *_command(cores, "time", 1, ROUNDS, *flows))


def cold_sample(share: float, flow: Path) -> Path:
    """As a user makes one: the first and only run of its JVM."""
    return _measured(f"cold-{flow.stem}", 1, "once", share, flow)


def cold_times_s(share: float, flow: Path) -> list[float]:
    return _timed(f"cold-{flow.stem}", ROUNDS, *_command(2, "once", share, flow))[flow.stem]
