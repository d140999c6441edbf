"""Runs jobs with one fault each on 2 hosts. Each must get its finding, and its twin must not.

Where the finding promises a gain, that is compared with the twin's.

Usage: ./dev bench spark_cures [JOB...]    It needs root, and about 10 minutes. Logs are cached.
"""

import sys
from dataclasses import replace
from statistics import median
from typing import Any

from bench.support.harness import ask_weir, check, choose, error_percent, finish, heading, row
from lab.hosts import cluster
from lab.spark.faults import FAULTS, Fault
from lab.spark.logs import RUNS
from lab.spark.suite import Job
from lab.spark.suite_runs import Recorder, Run, pasted, started

FOLDER = RUNS / "cures"
BY_NAME = {fault.job.name: fault for fault in FAULTS}
HOSTS, CORES = 2, 0.85


def explain(name: str) -> Any:
    return ask_weir("explain", FOLDER / name)


def finding(fault: Fault, answer: Any) -> Any:
    of_its_kind = (one for one in answer["findings"] if one["kind"] == fault.kind)
    return next((one for one in of_its_kind if fault.subject in one["subject"]), None)


def record(recorder: Recorder, fault: Fault) -> None:
    def run(job: Job, name: str) -> None:
        recorder.record(Run(job, HOSTS, slots=fault.slots, cores_per_slot=CORES), FOLDER / name)

    job = fault.job
    run(job, job.name)
    conf = (finding(fault, explain(job.name)) or {}).get("conf") or ""
    run(fault.twin or replace(job, settings=job.settings | pasted(conf)), f"{job.name}.cured")


def score(name: str) -> float | None:
    before, after = explain(name), explain(f"{name}.cured")
    found = finding(BY_NAME[name], before)
    gain_s = before["duration_s"] - after["duration_s"]
    heading(f"{name}, which took {before['duration_s']:.1f} s")
    check("the job has the finding", bool(found))
    check("its twin has not", not finding(BY_NAME[name], after))
    row("the twin's gain", gain_s, "s")
    if not found or found["gain_s"] is None:
        return None
    error = abs(error_percent(found["gain_s"], gain_s))
    row("the promised gain", found["gain_s"], "s")
    row("error", error, "%", goal="x < 50")
    return error


def main() -> None:
    names = list(choose(BY_NAME, sys.argv[1:]))
    if missing := [name for name in names if not (FOLDER / f"{name}.cured").exists()]:
        with cluster(HOSTS) as hosts:
            recorder = started(hosts, {1}, [])
            for name in missing:
                record(recorder, BY_NAME[name])
    if errors := [error for name in names if (error := score(name)) is not None]:
        heading("All promised gains")
        row("median error", median(errors), "%", goal="x <= 15")
    finish()


if __name__ == "__main__":
    main()
