"""The built-in model on PDSP-Bench's runs on five-node clusters, as it is and after adapting.

They state no licence, so no model of them is kept. With the argument `further`, it scores the runs
that PDSP-Bench's own table leaves out. Design nothing on those.
"""

import csv
import gzip
import sys
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any

from bench.support.harness import (
    SAMPLES,
    ask_weir,
    finish,
    heading,
    row,
    skip,
    write_json_lines,
)
from lab import WEIR
from lab.processes import Words, output, scratch
from model.data_sets import q_error, quantile

TABLE = SAMPLES / "learn/pdsp_query_performance_data.csv.gz"
FURTHER = SAMPLES.parent / "field/learn/pdsp_flink_additional_runs.csv.gz"
FURTHER_NAMES = {
    "Ads Analytics": "Ad Analytics",
    "Flink smart grid job": "Smart Grid",
    "Flink word count job": "Word Count",
    "Logs Processing": "Log Processing",
}

# The table has no graphs. These are the operators between source and sink, as
# KIND:POSITION[:SELECTIVITY]. The position is in the list of parallelism, and "window" is an
# aggregate over a sliding window. A selectivity is the operator's median in the published metrics.
# That of a job's last is such that the sink gets its median share of the sources' records.
GRAPHS = {
    "Word Count": "map:1:6 aggregate:2",
    "Sentiment Analysis": "map:1 map:2",
    "Smart Grid": "map:1 window:2:0.0039",
    "Log Processing": "map:1 window:2:1",
    "Google Cloud Monitoring": "map:1 window:2:0.69",
    "Spike Detection": "map:1 window:2:1 filter:3:0.0057",
    "Machine Outlier": "map:1 window:2:0.0058 map:3",
    "Click Analytics": "map:1 window:2:1 aggregate:3",
    "Click Analytics 2": "map:1 map:2",
    "Trending Topics": "map:1 map:2:0.4 window:2:0.74 filter:3:0.0047 map:3",
    "Traffic Monitoring": "map:1 map:2 filter:2:1 window:3:0.015",
    "TPCH": "map:1 filter:2:0.5 map:3 aggregate:4",
    "Ad Analytics": "map:1 map:2 window:3:0.51",
    "Ad Analytics 1": "map:1 aggregate:3 source:0 map:2 aggregate:4 join:5:0.97 filter:5:1",
    "Linear Road": "map:0 aggregate:1 map:2 filter:2:0.0064",
}
# A machine, and its network's Gbit/s.
HARDWARE = {
    "m510": ("cores: 8, ghz: 2.0, memory: 64GB", 10),
    "c6525-25g": ("cores: 16, ghz: 3.0, memory: 128GB", 25),
    "c6320": ("cores: 28, ghz: 2.0, memory: 256GB", 10),
    "c6525-100g": ("cores: 24, ghz: 2.8, memory: 128GB", 100),
}


def number(cell: str) -> float:
    return float(cell or 0)


def flow_lines(run: dict[str, str]) -> Iterator[str]:
    degrees = run["parallelism"].replace(",", " ").split()
    variant = f"{run['query']} {number(run['job_query_number']):g}"
    graph = GRAPHS.get(variant) or GRAPHS[run["query"]]
    machine, gbit = HARDWARE[run["hardware_type"]]
    yield f"network: {gbit}Gbit/s"
    yield "operators:"
    # Kafka's sink is a writer and a committer, which gets hardly anything but markers.
    sink = f"map:{len(degrees) - 1}:1e-6 sink:{len(degrees) - 1}"
    for at, step in enumerate(f"source:0 {graph} {sink}".split()):
        kind, position, *selectivity = step.split(":")
        degree = degrees[int(position) if int(position) < len(degrees) else -2]
        text = f"name: o{at}, chain: false, kind: {kind.replace('window', 'aggregate')}"
        text += f", parallelism: {degree}"
        if kind in ("window", "join"):
            text += f", window: {run['window_size']}ms, slide: {run['window_slide']}ms"
        if selectivity:
            text += f", selectivity: {selectivity[0]}"
        if kind == "source":  # Each of two sources reads all that is offered.
            text += f", rate: {run['producer_rate']}"
        else:
            text += f", inputs: [{'o2, ' if kind == 'join' else ''}o{at - 1}]"
        yield f"- {{{text}}}"
    yield "machines:"
    for at in range(1, int(number(run["nodes"])) + 1):
        yield f"- {{name: m{at}, {machine}}}"


def further_rows() -> Iterator[dict[str, str]]:
    """In the main table's columns. Where the size is not given, it is that table's five nodes."""
    with gzip.open(FURTHER, "rt") as file:
        for run in csv.DictReader(file):
            name = FURTHER_NAMES.get(run["job_name"], run["job_name"])
            degrees = run["parallelism"].split(",")
            if name in GRAPHS and run["hardware_in_path"] and run["also_in_main_csv"] == "0":
                yield run | {
                    "framework": "flink",
                    "query": name,
                    "job_query_number": run["query_number"],
                    "hardware_type": run["hardware_in_path"],
                    "nodes": run["nodes"] or "5",
                    "parallelism": ",".join(degrees[:1] * 7 if len({*degrees}) == 1 else degrees),
                    "endtoend_latency": run["latency_50"],
                    "event_rate_50": run["source_rate_50"],
                }


def main_rows() -> list[dict[str, str]]:
    with gzip.open(TABLE, "rt") as file:
        return list(csv.DictReader(file))


def runs_of(rows: Iterable[dict[str, str]]) -> list[Any]:
    """Each application is one query."""
    needed = ("endtoend_latency", "throughput_50", "event_rate_50", "window_size", "window_slide")
    return [
        {
            "format": "weir-query-run",
            "version": 1,
            "query": run["query"],
            # As its controller asks Prometheus for it, though it calls that end-to-end.
            "latency_of": "all-markers",
            "latency_s": round(number(run["endtoend_latency"]) / 1000, 6),
            "throughput": round(number(run["event_rate_50"]), 3),
            "flow": "".join(line + "\n" for line in flow_lines(run)),
        }
        for run in rows
        if run["framework"] == "flink" and all(number(run[key]) > 0 for key in needed)
    ]


def error(predictions: list[Any], label: str, fraction: float) -> float:
    errors = (q_error(one[label], one[f"measured_{label}"]) for one in predictions)
    return quantile(errors, fraction)


def evaluate(runs: list[Any], *flags: Words) -> Any:
    return ask_weir("model eval", write_json_lines(scratch() / "runs", runs), *flags)


def adapted(runs: list[Any]) -> tuple[list[Any], float]:
    """Each application's predictions after five random runs of others, for five draws.

    Also the share of those latencies that are in the range.
    """
    predictions, in_range, model = [], 0.0, scratch() / "model"
    for application in sorted({run["query"] for run in runs}):
        own = [run for run in runs if run["query"] == application]
        others = [run for run in runs if run["query"] != application]
        for draw in range(5):
            five = write_json_lines(
                scratch() / "five", Random(f"{application}{draw}").sample(others, 5)
            )
            output(WEIR, "model train --from shipped", five, "-o", model)
            evaluation = evaluate(own, "--model", model)
            predictions += evaluation["predictions"]
            in_range += evaluation["scores"][0]["latency"]["in_range"] * len(own)
    return predictions, in_range / len(predictions)


def report(predictions: list[Any], in_range: float, floor: str, goal: str) -> None:
    row("latency, median", error(predictions, "latency_s", 0.5), "q", floor, goal)
    row("latency, 95th percentile", error(predictions, "latency_s", 0.95), "q")
    row("latencies in the range", 100 * in_range, "%")
    row("source rate, median", error(predictions, "throughput", 0.5), "q")
    row("source rate, 95th percentile", error(predictions, "throughput", 0.95), "q")


def main() -> None:
    if not TABLE.exists():
        skip(f"the public runs are not in {TABLE}")
    runs = runs_of(further_rows() if sys.argv[1:] == ["further"] else main_rows())
    heading(f"The built-in model on {len(runs)} public runs")
    shipped = evaluate(runs)
    own, analytic, *_ = (score["latency"] for score in shipped["scores"])
    report(shipped["predictions"], own["in_range"], "x < 2", "x <= 1.8")
    row("latency, median, of the analytic model alone", analytic["median"], "q")
    typical = quantile((run["latency_s"] for run in runs), 0.5)
    errors = (q_error(typical, run["latency_s"]) for run in runs)
    row("and of always answering these runs' own median", quantile(errors, 0.5), "q")
    heading("After adapting to five runs of other applications")
    report(*adapted(runs), "x < 2.5", "x <= 1.3")
    finish()


if __name__ == "__main__":
    main()
