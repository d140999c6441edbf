"""Predicts flows and workflows on real Apache Hop from one sample run, and compares with reruns.

There is no calibration, and the median rerun counts. Only the flows named calibration-… may be used
to change the model, and only the part "development" has them. Recording takes 6 minutes, once.

Usage: ./dev bench hop_accuracy [PART...]    The parts are warm, cold, development and plot.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench.support import alpha_plot
from bench.support.harness import (
    ask_weir,
    choose,
    error_percent,
    finish,
    heading,
    percent_true,
    row,
    write_json_lines,
)
from lab import CACHE, ROOT
from lab.hop.record import ROUNDS, cold_run_s, files, recorded, warm_jvm

SHARE = 0.2
WORKFLOWS = ("nightly", "side-by-side", "month-end", "warehouse")
# Each with its sample's and its reruns' share of the rows.
Shares = dict[str, tuple[float, float]]
COLD: Shares = {"trade-load": (1, 3), "copies-1": (1, 3), "nightly": (0.5, 1.5)}
COLD_DEVELOPMENT: Shares = {"calibration-mixed-10": (1, 3), "calibration-sort": (1, 3)}
SOURCES = ("rows", "more rows", "reference rows")


def held_out() -> list[Path]:
    others = ("calibration-", "planted-", "part-")
    return [file for name, file in files().items() if not name.startswith(others)]


def compare(file: Path, sample: Path, scale: float, times_s: list[float]) -> Any:
    """The sources that the sample cut down grow by `scale`. In a workflow, those are all."""
    given = ("predict", file, "--run", sample)
    sizes = [f"--data-scale={scale}"]
    if file.suffix == ".hpl":
        steps = ask_weir(*given)["predictions"][0]["operators"]
        cut_down = (step for step in steps if step["name"] in SOURCES)
        sizes = [
            f"'--records={step['name']}={round(step['records'] * scale)}'" for step in cut_down
        ]
    [prediction] = ask_weir(*given, *sizes, "--formulas")["predictions"]
    return prediction | {"flow": file.stem, "real_s": median(times_s), "times_s": times_s}


def record_warm(flows: list[Path], folder: Path) -> None:
    """A machine's speed drifts, so each sample is made between its reruns, in a JVM of its own."""
    times_s = {}
    with warm_jvm(flows, folder / "sample.json") as sampling, warm_jvm(flows) as plain:
        for flow in flows:
            first_s = plain.run_s(flow)
            sampling.run_s(flow, SHARE)
            times_s[flow.stem] = [first_s, *(plain.run_s(flow) for _ in range(ROUNDS - 1))]
    (folder / "times.json").write_text(json.dumps(times_s))


def record_cold(name: str, folder: Path) -> None:
    flow, (sampled, full) = files()[name], (COLD | COLD_DEVELOPMENT)[name]
    first_s = cold_run_s(flow, full)
    cold_run_s(flow, sampled, folder / "sample.json")
    times_s = [first_s, *(cold_run_s(flow, full) for _ in range(ROUNDS - 1))]
    (folder / "times.json").write_text(json.dumps({name: times_s}))


def compare_all(name: str, record: Callable[[Path], None], scale: float) -> list[Any]:
    folder = recorded(name, record)
    times_s = json.loads((folder / "times.json").read_text())
    return [compare(files()[f], folder / "sample.json", scale, times_s[f]) for f in times_s]


def compare_warm(name: str, flows: list[Path]) -> list[Any]:
    return compare_all(name, partial(record_warm, flows), 1 / SHARE)


def compare_cold(shares: Shares) -> list[Any]:
    return [
        prediction
        for name, (sampled, full) in shares.items()
        for prediction in compare_all(f"cold-{name}", partial(record_cold, name), full / sampled)
    ]


def errors(predictions: list[Any], key: str = "response_time_s") -> list[float]:
    """The key is one of a prediction, or of its formulas."""
    return [abs(error_percent((one | one["formulas"])[key], one["real_s"])) for one in predictions]


def report_range(predictions: list[Any], floor: str) -> None:
    inside = [one["low_s"] <= s <= one["high_s"] for one in predictions for s in one["times_s"]]
    row("reruns inside the range", percent_true(inside), "%", floor, goal="x >= 90")
    widths = [100 * (one["high_s"] - one["low_s"]) / one["response_time_s"] for one in predictions]
    row("median width of the range", median(widths), "%", floor="x < 80")


def report_each(predictions: list[Any]) -> None:
    for one in predictions:
        error = error_percent(one["response_time_s"], one["real_s"])
        label = f"{one['flow']}, {one['real_s']:.1f} s: error"
        row(label, error, "%", floor="x > -30 && x < 30", goal="x > -10 && x < 10")


def warm() -> None:
    predictions = compare_warm("warm", held_out())
    write_json_lines(CACHE / "hop/compared.json", predictions)
    flows = [one for one in predictions if one["flow"] not in WORKFLOWS]
    own_error = median(errors(flows))
    heading("Apache Hop: held-out flows in a warm JVM, from a sample of a fifth of the rows")
    row("flows", len(flows), floor="x >= 18")
    row("median error", own_error, "%", floor="x < 15", goal="x < 10")
    row("flows within 10%", percent_true([error <= 10 for error in errors(flows)]), "%")
    row("worst error", max(errors(flows)), "%", floor="x < 70")
    report_range(flows, "x >= 70")
    row("closed form: median error", median(errors(flows, "closed_form_s")), "%", "x < 20")
    for formula in ("sum", "critical path", "bottleneck"):
        error = median(errors(flows, formula.replace(" ", "_") + "_s"))
        row(f"{formula} formula: median error", error, "%", floor=f"x > {own_error:g}")
    spreads = [100 * (max(one["times_s"]) - min(one["times_s"])) / one["real_s"] for one in flows]
    row("a flow's slowest rerun less its fastest, median", median(spreads), "%")
    heading("Apache Hop: held-out workflows, likewise")
    report_each([one for one in predictions if one["flow"] in WORKFLOWS])


def cold() -> None:
    predictions = compare_cold(COLD)
    heading("Apache Hop: each run in a JVM of its own, from a sample of a third of the rows")
    report_each(predictions)
    report_range(predictions, "x >= 70")


def development() -> None:
    flows = [file for name, file in files().items() if name.startswith("calibration-")]
    heading("Apache Hop: the development flows, warm and then cold")
    report_each(compare_warm("development", flows) + compare_cold(COLD_DEVELOPMENT))


def plot() -> None:
    """As in the paper, alpha is a chain's time over what equation 3 gives for its costs."""
    lines: alpha_plot.Lines = defaultdict(dict)
    for one in compare_warm("warm", held_out()):
        if chain := re.fullmatch(r"(equal|mixed)-(\d+)", one["flow"]):
            costs_s = [step["cpu_s"] / one["alpha"] for step in one["operators"]]
            lines[chain[1], 2][int(chain[2])] = one["real_s"] / max(*costs_s, sum(costs_s) / 2)
    svg = "".join(element + "\n" for element in alpha_plot.draw(lines))
    (ROOT / "docs/images/alpha.svg").write_text(svg)


if __name__ == "__main__":
    PARTS = {"warm": warm, "cold": cold, "development": development, "plot": plot}
    for part in choose(PARTS, sys.argv[1:] or ["warm", "cold"]):
        PARTS[part]()
    finish()
