"""The page of `weir serve` in Chromium, on a folder of 20,000 logs and a log of a million tasks.

Both are generated, and cached (1.1 GB).

Usage: ./dev bench serve [record]    With `record`, only makes the inputs.
"""

import json
import sys

from bench.support.harness import finish, heading, row, time_row
from bench.support.inputs import spark_log
from lab import CACHE, ROOT
from lab.processes import making, output, run

SCRIPT = ROOT / "web/test/served_speed.js"
FOLDER = CACHE / "generated/nightly-jobs"


def main() -> None:
    run(ROOT / "web/install")
    log = spark_log(jobs=100, stages=1, tasks=10_000, executors=25)
    if not FOLDER.exists():
        with making(FOLDER) as partial:
            run("node", SCRIPT, "make", partial)
    if sys.argv[1:] == ["record"]:
        return

    heading("A folder of 20,000 applications, with --refresh 2s")
    took = json.loads(output("node", SCRIPT, "folder", FOLDER))
    row("the first reading", took["reading"] / 1000, "s")
    time_row("opening the page", took["opening"], "x < 100", goal="x < 2000")
    row("a key, a sort or a tab: the median", took["usual"], "ms", goal="x < 100")
    time_row("a key, a sort or a tab: the slowest", took["slowest"], "x < 15", goal="x < 200")
    row("opening an application", took["application"], "ms", goal="x < 1000")
    row("a new log, until its row shows", took["newcomer"] / 1000, "s", goal="x < 5")
    row("logs read for that", took["logs_read"], floor="x == 1")
    row("the server's peak memory", took["peak_mb"], "MB", floor="x < 400")

    heading("A Spark log of 1,000,000 tasks on 200 slots")
    took = json.loads(output("node", SCRIPT, "log", log))
    row("the first reading", took["reading"] / 1000, "s")
    time_row("opening the page", took["opening"], "x < 100", goal="x < 2000")
    time_row("a frame while zooming: the median", took["usual"], "x < 1.5", goal="x < 34")
    row("a frame while zooming: 95th percentile", took["slow"], "ms", goal="x < 100")
    row("the first what-if", took["first_what_if"] / 1000, "s", goal="x < 5")
    row("the next", took["what_if"] / 1000, "s", goal="x < 2")
    row("picking a stretch", took["piece"] / 1000, "s", goal="x < 5")
    row("the server's peak memory", took["peak_mb"], "MB", floor="x < 1000")
    finish()


if __name__ == "__main__":
    main()
