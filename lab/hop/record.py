"""Runs the lab's flows and workflows on Hop, on 2 cores."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from subprocess import PIPE

from lab import CACHE, ROOT
from lab.processes import Words, fail, making, output, start

ROUNDS = 3
_FLOWS = CACHE / "hop/flows"
_HOP = ROOT / "lab/hop/run"
_WARM_UP_S = 5


@cache
def files() -> dict[str, Path]:
    """By name, in the order of the catalog."""
    names = output(_HOP, "write", _FLOWS).split()
    return {name: next(_FLOWS.glob(f"{name}.h??")) for name in names}


def recorded(name: str, record: Callable[[Path], None]) -> Path:
    """The folder that `record` fills, unless it has done so before."""
    folder = CACHE / "hop/runs" / name
    if not folder.exists():
        with making(folder) as partial:
            partial.mkdir(exist_ok=True)
            record(partial)
    return folder


def _command(measured: Path | None) -> tuple[Words, ...]:
    agent = (ROOT / "adapters/steps/weir-measure", "-o", measured) if measured else ()
    return *agent, "taskset -c 0-1", _HOP


def cold_run_s(flow: Path, share: float, measured: Path | None = None) -> float:
    """The first and only run of its JVM, as a user's is. With `measured`, under the agent."""
    return float(output(*_command(measured), "once", share, flow).split()[-1])


class WarmJvm:
    def __init__(self, flows: Sequence[Path], measured: Path | None) -> None:
        self.process = start(*_command(measured), "serve", stdin=PIPE, stdout=PIPE)
        self.count = 0
        spent_s = 0.0
        while spent_s < _WARM_UP_S:
            spent_s += sum(self.run_s(flow, 0.1) for flow in flows)
        self.count = 0

    def run_s(self, flow: Path, share: float = 1) -> float:
        self.count += 1
        print(share, flow, file=self.process.stdin, flush=True)
        for line in self.process.stdout or ():
            if line.count("\t") == 3:
                return float(line.split()[-1])
        fail(f"Hop did not run {flow}")


@contextmanager
def warm_jvm(flows: Sequence[Path], measured: Path | None = None) -> Iterator[WarmJvm]:
    """It has warmed up on the flows. `measured` gets the runs after that, with all they called."""
    jvm = WarmJvm(flows, measured)
    yield jvm
    jvm.process.communicate()
    if measured:
        record = json.loads(measured.read_text())
        ends = [at + 1 for at, run in enumerate(record["runs"]) if "caller" not in run]
        del record["runs"][: ends[-jvm.count - 1]]
        measured.write_text(json.dumps(record))
