"""Plants five causes in flows on real Apache Hop, and reruns each with the cure that weir names.

A gain is a part of the flow's time, from the median reruns. Recording takes about a minute, once.

Usage: ./dev bench hop_causes
"""

import json
import re
from pathlib import Path
from statistics import median
from typing import Any

from bench.support.harness import ask_weir, check, error_percent, finish, heading, row
from lab.hop.record import ROUNDS, files, recorded, warm_jvm

# The kind and the subject that must rank first.
PLANTED = {
    "planted-cpu": ("operator", "standardise"),
    "planted-database": ("database", "find owner"),
    "planted-blocking": ("blocking", "hold"),
    "planted-buffer": ("buffer", "lookup"),
    "planted-order": ("order", "today"),
}


def explain(name: str, folder: Path) -> Any:
    return ask_weir("explain", files()[name], "--run", folder / "run.json")


def cured(name: str, folder: Path) -> Path:
    """A setting is pasted into the file. Any other cure is the flow's twin."""
    kind, subject = PLANTED[name]
    findings = explain(name, folder)["findings"]
    [conf] = (one.get("conf") for one in findings if (one["kind"], one["subject"]) == PLANTED[name])
    if not conf:
        return files()[f"{name}-cured"]
    text = files()[name].read_text()
    if kind == "buffer":
        rows = json.loads(f"{{{conf}}}")["rowset_size"]
        size = f"<parameter><name>BUFFER</name><default_value>{rows}</default_value></parameter>"
        text = text.replace("<parameters>", f"<parameters>{size}")
    else:
        text = re.sub(f"(<name>{subject}</name><type>.*?)<copies>1</copies>", rf"\1{conf}", text)
    file = folder / f"{name}-cured.hpl"
    file.write_text(text)
    return file


def record(folder: Path) -> None:
    flows = [files()[name] for name in PLANTED]
    with warm_jvm(flows, folder / "run.json") as measuring:
        for flow in flows:
            measuring.run_s(flow)
    pairs = {flow.stem: (flow, cured(flow.stem, folder)) for flow in flows}
    with warm_jvm([flow for pair in pairs.values() for flow in pair]) as plain:
        times_s = {
            name: [[plain.run_s(flow) for flow in pair] for _ in range(ROUNDS)]
            for name, pair in pairs.items()
        }
    (folder / "times.json").write_text(json.dumps(times_s))


def main() -> None:
    folder = recorded("causes", record)
    for name, rounds in json.loads((folder / "times.json").read_text()).items():
        before_s, after_s = (median(times_s) for times_s in zip(*rounds, strict=True))
        answer = explain(name, folder)
        first = answer["findings"][0]
        promised, real = first["gain_s"] / answer["duration_s"], 1 - after_s / before_s
        heading(f"{name}, {before_s:.2f} s: {first['advice']}")
        check("the planted cause ranks first", (first["kind"], first["subject"]) == PLANTED[name])
        row("promised gain", 100 * promised, "%")
        row("gain of the rerun", 100 * real, "%")
        error = error_percent(real, promised)
        row("the rerun against the promise", error, "%", "x > -35 && x < 35", "x > -15 && x < 15")
    finish()


if __name__ == "__main__":
    main()
