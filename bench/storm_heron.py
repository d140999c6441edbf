"""Explaining, sizing and rescaling on real Storm, and on Heron's simulator.

Usage: storm_heron [score] [PART...]. Each part takes under four minutes, and leaves its results in
the cache. Only `compute` needs the machine to itself.
"""

import json
import re
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from bench.support.harness import ask_weir, check, choose, finish, heading, row, say
from lab import CACHE, WEIR
from lab.processes import Together, output, scratch, wait_for
from lab.servers import free_port, get_json
from lab.topologies.catalog import CRAWLER, JOIN, PACKER, ROUTER, WORDS, Topology
from lab.topologies.engines import (
    QUICK,
    Heron,
    Storm,
    backlog_growth,
    heron_hooks,
    isolate,
    storm_hooks,
)

RESULTS = CACHE / "storm/results"
WINDOWS = "--interval 12s --warm-up 6s --activation 1 --scale-down-delay 0"
# A backlog that grows by less than this part of the rate is put down to chance.
KEEPS_UP = 0.02
SIZED = (0, 3)

HEALTHY = WORDS.sized({"split": 3, "count": 6}, "healthy")
PLANTED = {
    HEALTHY.changed("slow-bolt", count="ms=22"): ("operator", "count"),
    HEALTHY.changed("hot-key", split="hot=0.5"): ("skew", "count"),
    HEALTHY.changed("slow-worker", count="slow=4"): ("straggler", "count"),
}
# `join` has a lag to go by, which is committed in steps as Kafka's is. The others get --rate.
SHAPES = (WORDS, JOIN.changed(orders="commit=4", payments="commit=4"), ROUTER, CRAWLER)


def keep(name: str, value: object) -> None:
    (RESULTS / f"{name}.json").write_text(json.dumps(value))


def kept(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text())


def rate_flags(topology: Topology) -> str:
    rates = {} if topology.setting("commit") else topology.rates
    return " ".join(f"--rate {spout}={rate}/s" for spout, rate in rates.items())


def await_tuples(truth_url: str) -> None:
    wait_for(90, "tuples", lambda: any(one["taken"] for one in get_json(truth_url).values()))


def explain_counters(name: str, url: str) -> None:
    recording = RESULTS / f"{name}.jsonl"
    recording.unlink(missing_ok=True)
    output(WEIR, "record --interval 10s --duration 25s -o", recording, url)
    keep(name, ask_weir("explain", url, "--duration 20s"))


def follow_trace(name: str, port: int) -> None:
    lines = output(
        WEIR, f"explain --follow --json --window 2s --duration 40s tcp://127.0.0.1:{port}"
    )
    keep(f"{name}-live", [json.loads(line) for line in lines.splitlines()])


def plant_on_storm(storm: Storm, topology: Topology) -> None:
    port, name = free_port(), f"storm-{topology.name}"
    hooks = storm_hooks(f"tcp://127.0.0.1:{port}")
    url = storm.submit(topology, QUICK | hooks | {"topology.workers": 3})
    await_tuples(storm.truth_url(topology))
    time.sleep(10)
    with Together() as both:
        both.start(follow_trace, name, port)
        both.start(explain_counters, name, url)
        keep(f"{name}-growth", backlog_growth(storm.truth_url(topology), topology, 30))


def plant_on_heron(topology: Topology) -> None:
    port, name = free_port(), f"heron-{topology.name}"
    with Heron(topology, heron_hooks(f"tcp://127.0.0.1:{port}")) as heron:
        time.sleep(10)
        with Together() as both:
            both.start(follow_trace, name, port)
            keep(f"{name}-growth", backlog_growth(heron.truth_url, topology, 30))
        keep(name, ask_weir("explain", heron.url))
        shutil.copytree(heron.files, RESULTS / name, dirs_exist_ok=True)


def run_storm_causes() -> None:
    with Storm() as storm, Together() as all_of_them:
        for topology in (HEALTHY, *PLANTED):
            all_of_them.start(plant_on_storm, storm, topology)


def run_heron_causes() -> None:
    with Together() as all_of_them:
        for topology in (HEALTHY, *PLANTED):
            all_of_them.start(plant_on_heron, topology)


def is_first(explanation: Any, kind: str, bolt: str) -> bool:
    first = explanation["findings"][:1]
    return any(one["kind"] == kind and bolt in one["subject"] for one in first)


def score_causes(engine: str) -> None:
    heading(f"Planted causes on {engine.title()}")
    for topology, (kind, bolt) in PLANTED.items():
        name = f"{engine}-{topology.name}"
        check(f"{topology.name}: first, by counters", is_first(kept(name), kind, bolt))
        row("  takes, of its rate", 100 * (1 - kept(f"{name}-growth")), "%")
        windows = kept(f"{name}-live")
        tops = [[one["name"] for one in w["summary"]["operator"][:1]] for w in windows]
        share = 100 * tops.count([bolt]) / len(tops)
        row(f"  live windows of {len(tops)} that blame its bolt", share, "%", goal="x >= 85")
    name = f"{engine}-{HEALTHY.name}"
    check("without a cause: takes its rate", kept(f"{name}-growth") < KEEPS_UP)
    row("  findings, by counters", len(kept(name)["findings"]), goal="x == 0")


def run_averages() -> None:
    """A topology that has run for three minutes is explained at once."""
    with Storm() as storm:
        for topology in PLANTED:
            storm.submit(topology, QUICK | {"topology.workers": 3})
        time.sleep(200)
        for topology in PLANTED:
            keep(
                f"averages-{topology.name}", ask_weir("explain", storm.url, "--job", topology.name)
            )


def score_averages() -> None:
    heading("Planted causes on Storm, from its averages")
    for topology, (kind, bolt) in PLANTED.items():
        explanation = kept(f"averages-{topology.name}")
        check(f"{topology.name}: first", is_first(explanation, kind, bolt))
        row("  they cover", explanation["duration_s"], "s", floor="x >= 180")


def converge(
    name: str, url: str, topology: Topology, truth_url: str, env: Mapping[str, str], span_s: int
) -> None:
    await_tuples(truth_url)
    history = scratch() / f"{name}.db"
    flags = f"--apply --allow-state-loss --json --duration {span_s}s {WINDOWS}"
    lines = output(
        WEIR, "autoscale", url, flags, rate_flags(topology), "--history", history, env=env
    )
    entries = [json.loads(line) for line in lines.splitlines()]
    keep(name, {"entries": entries, "growth": backlog_growth(truth_url, topology, 8)})


def converge_on_storm(storm: Storm, topology: Topology, span_s: int) -> None:
    url, truth_url = storm.submit(topology), storm.truth_url(topology)
    converge(topology.name, url, topology, truth_url, storm.environment, span_s)


def starts(kind: str) -> list[Topology]:
    size = {"few": 1, "many": 12}[kind]
    return [
        shape.sized(
            {bolt: min(size, int(tasks)) for bolt, tasks in shape.setting("tasks").items()},
            f"{shape.name}-{kind}",
        )
        for shape in SHAPES
    ]


def run_steps(kind: str) -> None:
    with Storm() as storm, Together() as all_of_them:
        for topology in starts(kind):
            all_of_them.start(converge_on_storm, storm, topology, 165)


def score_convergence(name: str) -> None:
    result = kept(name)
    steps = [one for one in result["entries"] if one["action"] in ("rescale", "rollback")]
    sizes = [[op["parallelism"] for op in one["operators"]] for one in steps[:1]]
    sizes += [[op["recommended"] for op in one["operators"]] for one in steps]
    say(f"  {name}: {' -> '.join(re.sub('[][,]', '', str(size)) for size in sizes)}")
    row("  rescales", len(steps), floor="x >= 1 && x <= 3", goal="x <= 2")
    check("  takes its rate", result["growth"] < KEEPS_UP)
    check("  then holds", result["entries"][-1]["action"] == "hold")


def score_steps(kind: str) -> None:
    heading(f"Storm, from too {kind} executors")
    for topology in starts(kind):
        score_convergence(topology.name)


def least_on_heron(heron: Heron, topology: Topology, sizes: dict[str, int], bolt: str) -> int:
    """By reruns, in which the other bolts have two instances to spare."""

    def keeps_up(size: int) -> bool:
        heron.update(topology.name, {name: n + 2 for name, n in sizes.items()} | {bolt: size})
        time.sleep(5)
        return backlog_growth(heron.truth_url, topology, 10) < KEEPS_UP

    least = sizes[bolt]
    if keeps_up(least):
        while least > 1 and keeps_up(least - 1):
            least -= 1
        return least
    while not keeps_up(least + 1) and least < sizes[bolt] + 2:
        least += 1
    return least + 1


def size_on_heron(topology: Topology) -> None:
    name = f"heron-{topology.name}"
    with Heron(topology) as heron:
        time.sleep(30)
        flags = f"--utilization 1 {rate_flags(topology)}"
        shutil.copytree(heron.files, RESULTS / name, dirs_exist_ok=True)
        sources: dict[str, str | Path] = {
            "new": heron.url,
            "old": heron.old_url,
            "files": heron.files,
        }
        answers = {
            shape: {
                op["name"]: op["recommended"]
                for op in ask_weir("size", source, flags, ok=SIZED)["operators"]
                if op["name"] not in topology.rates
            }
            for shape, source in sources.items()
        }
        sizes = answers["new"]
        least = {bolt: least_on_heron(heron, topology, sizes, bolt) for bolt in sizes}
        keep(name, {"answers": answers, "least": least})


def autoscale_on_heron(topology: Topology) -> None:
    with Heron(topology) as heron:
        converge(topology.name, heron.url, topology, heron.truth_url, heron.environment, 120)


def run_heron() -> None:
    with Together() as all_of_them:
        for topology in (WORDS, JOIN, ROUTER):
            all_of_them.start(size_on_heron, topology)
        all_of_them.start(autoscale_on_heron, WORDS.changed("heron-autoscaled"))


def score_size(name: str) -> None:
    result = kept(f"heron-{name}")
    say(f"  {name}: reruns need {result['least']}")
    for shape, sizes in result["answers"].items():
        error = max(abs(sizes[bolt] - least) for bolt, least in result["least"].items())
        row(f"  {shape} {list(sizes.values())}: worst error", error, "", floor="x <= 1")


def score_heron() -> None:
    heading("Heron's simulator, sized from one instance of each bolt")
    for topology in (WORDS, JOIN, ROUTER):
        score_size(topology.name)
    score_convergence("heron-autoscaled")


def rate_of_a_core(storm: Storm) -> float:
    topology = PACKER.changed("flat-out", files="rate=100000")
    storm.submit(topology)
    await_tuples(storm.truth_url(topology))
    time.sleep(2)
    rate = 100000 * (1 - backlog_growth(storm.truth_url(topology), topology, 4))
    storm.kill(topology)
    return rate


def run_compute() -> None:
    with Storm() as storm:
        rate = rate_of_a_core(storm)
        topology = PACKER.changed(files=f"rate={1.2 * rate:.0f}")
        converge_on_storm(storm, topology, 62)
    size_on_heron(topology)


def score_compute() -> None:
    heading("A bolt that computes, on 2 cores")
    score_convergence("packer")
    score_size("packer")


PARTS: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
    "storm-causes": (run_storm_causes, partial(score_causes, "storm")),
    "heron-causes": (run_heron_causes, partial(score_causes, "heron")),
    "averages": (run_averages, score_averages),
    "few": (partial(run_steps, "few"), partial(score_steps, "few")),
    "many": (partial(run_steps, "many"), partial(score_steps, "many")),
    "heron": (run_heron, score_heron),
    "compute": (run_compute, score_compute),
}


def main() -> None:
    only_scores = sys.argv[1:2] == ["score"]
    chosen = [PARTS[name] for name in choose(PARTS, sys.argv[1 + only_scores :])]
    RESULTS.mkdir(parents=True, exist_ok=True)
    if not only_scores:
        isolate()
    for run, score in chosen:
        if not only_scores:
            run()
        score()
    finish()


main()
