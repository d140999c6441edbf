"""weir explain on real Flink jobs with a planted trouble, on their healthy twins, and on reruns
with the cure that weir names.

Usage: ./dev bench flink_troubles [score] [PART...]
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.support.flink import RESULTS, keep, kept, run_in_turn, running
from bench.support.harness import ask_weir, check, heading, row
from lab import ROOT, WEIR
from lab.flink.cluster import Cluster, Job, SqlCluster
from lab.flink.kafka import Kafka
from lab.flink.troubles import FRESH_METRICS, as_words
from lab.processes import Together, Words, output, scratch, wait_for
from lab.servers import get_json

OLDER = "1.20.1"
RETRYING = "restarts=fixed-delay restart-strategy.fixed-delay.attempts=999"
EXPIRING = (
    "execution.checkpointing.timeout=4s execution.checkpointing.tolerable-failed-checkpoints=99"
)


def ask(name: str, *arguments: Words) -> Any:
    began_s = time.monotonic()
    answer = ask_weir(*arguments, ok=(0, 3)) | {"took_s": time.monotonic() - began_s}
    keep(f"trouble-{name}.json", answer)
    return answer


def answer_to(name: str) -> Any:
    return kept(f"trouble-{name}.json")


def record(name: str, url: str, seconds: int) -> None:
    path = RESULTS / f"trouble-{name}.jsonl"
    path.unlink(missing_ok=True)
    output(WEIR, "record", url, f"--interval 10s --duration {seconds}s -o", path)


def explain_new_job(flink: Cluster, name: str, *settings: Words, after_s: float = 8) -> Any:
    with running(flink, f"trouble-{name}", *settings) as job, Together() as beside:
        time.sleep(after_s)
        beside.start(record, name, job.url, 20)
        return ask(name, "explain", job.url)


def says(name: str, kind: str, *texts: str) -> bool:
    found = [one for one in answer_to(name)["findings"] if one["kind"] == kind]
    return len(found) == 1 and all(text in found[0]["message"] for text in texts)


def kinds(name: str) -> set[str]:
    return {finding["kind"] for finding in answer_to(name)["findings"]}


def top_stack(name: str, vertex: int) -> Any:
    stacks = answer_to(name)["operators"][vertex]["stacks"]
    return stacks[0] | {"share": stacks[0]["samples"] / sum(one["samples"] for one in stacks)}


def run_watermark() -> None:
    job = "query=splits rate=20 parallelism=4"
    with Cluster(20, FRESH_METRICS) as flink, Together() as jobs:
        jobs.start(explain_new_job, flink, "idle-split", job, "readers=2 idle=3")
        jobs.start(explain_new_job, flink, "idle-cured", job, "readers=2 idle=3 idleness=3")
        jobs.start(explain_new_job, flink, "late-split", job, "late=600")
        jobs.start(explain_new_job, flink, "splits", job)
    ask("idle-size", "size", RESULTS / "trouble-idle-split.jsonl")
    ask("splits-size", "size", RESULTS / "trouble-splits.jsonl")


def score_watermark() -> None:
    heading("A split that goes idle, and one that is 10 minutes late")
    check("names the idle split", says("idle-split", "watermark", "stuck", "orders-3", "grows"))
    row(
        "instances kept, of 4",
        answer_to("idle-size")["operators"][1]["recommended"],
        floor="x == 4",
    )
    check("finds nothing once it may be passed over", not kinds("idle-cured"))
    check("names the late split", says("late-split", "watermark", "lags", "orders-3"))
    check("finds nothing in the twin", not kinds("splits"))
    row(
        "instances of the twin",
        answer_to("splits-size")["operators"][1]["recommended"],
        floor="x < 4",
    )


def run_partition() -> None:
    with Kafka() as kafka, Cluster(12, FRESH_METRICS, version=OLDER) as flink, Together() as jobs:
        topic = f"query=topic broker={kafka.address} rate=30"
        flink.order("feed", "name=trouble-idle-partition idle=5", topic)
        # With no other watermark to compare, it must first be 2 minutes behind the clock.
        jobs.start(explain_new_job, flink, "idle-partition", topic, after_s=125)
        jobs.start(explain_new_job, flink, "idle-reader", "query=splits rate=20 idle=3")
        flink.order("feed", "name=trouble-partitions", topic)
        jobs.start(explain_new_job, flink, "partitions", topic)


def score_partition() -> None:
    heading(f"Flink {OLDER}, whose splits tell no watermarks")
    check("names Kafka's partition", says("idle-partition", "watermark", "idle-partition-5 of"))
    check("names the instance of another source", says("idle-reader", "watermark", "instance 4/4"))
    check("finds nothing in the twin", not kinds("partitions"))


def run_restarts() -> None:
    for name, scheduler in (("poison-adaptive", "adaptive"), ("poison", "default")):
        with Cluster(4, FRESH_METRICS, f"jobmanager.scheduler={scheduler}") as flink:
            job = flink.submit(name, "query=poison bad=300", RETRYING)
            await_failures(job, 3)
            ask(name, "explain", job.url)
            if scheduler == "default":
                record(name, job.url, 4)
                explain_new_job(flink, "parsing", "query=poison", RETRYING, after_s=0)


def await_failures(job: Job, count: int) -> None:
    wait_for(
        90, "failures", lambda: job.get("/exceptions")["exceptionHistory"]["entries"][count - 1 :]
    )


def score_restarts() -> None:
    heading("A record that fails the job again and again")
    for name in ("poison", "poison-adaptive"):
        check(f"{name}: the root exception", says(name, "restarts", "NumberFormat", "Parse.map"))
        row(
            f"{name}: the time to that answer",
            answer_to(name)["took_s"],
            "s",
            floor="x < 10",
            goal="x < 2",
        )
    check("finds nothing in the twin", not kinds("parsing"))


def run_checkpoints() -> None:
    job = f"query=count checkpoint=2 {EXPIRING}"
    with Cluster(4, FRESH_METRICS) as flink, Together() as twin:
        twin.start(explain_new_job, flink, "checkpointing", job, "rate=10")
        found = explain_new_job(flink, "expiring", job, "rate=60", after_s=12)["findings"]
    cure = as_words(next(one["conf"] for one in found if one["kind"] == "checkpoint"))
    with Cluster(4, FRESH_METRICS, cure) as flink, running(flink, "cured", job, "rate=60") as cured:
        time.sleep(12)
        ask("expiring-cured", "explain --thread-dumps never", cured.url)
        keep("trouble-expiring-cured.counts", cured.get("/checkpoints")["counts"])


def score_checkpoints() -> None:
    counts = kept("trouble-expiring-cured.counts")
    heading("Checkpoints that expire under back-pressure")
    check("says why", says("expiring", "checkpoint", "expire after 4", "count"))
    row("failures with its settings", counts["failed"], floor="x == 0")
    row("completions with them", counts["completed"], floor="x >= 5")
    check("then finds only the overload", kinds("expiring-cured") == {"operator"})
    check("finds nothing in the twin", not kinds("checkpointing"))


def run_chain() -> None:
    """Of the rounds of work in the chain, 80% are in one operator."""
    job = "query=chain rate=1000 checkpoint=0"
    job += " decode-rounds=250000 enrich-rounds=250000 encode-rounds=250000"
    with Cluster(2, FRESH_METRICS) as flink:
        explain_new_job(flink, "chain", job, "enrich-rounds=2000000", after_s=0)
    with (
        Cluster(2, FRESH_METRICS, "rest.flamegraph.enabled=true", version=OLDER) as flink,
        running(flink, "flame", job, "encode-rounds=2000000") as flame,
    ):
        ask("flame", "explain --thread-dumps never", flame.url)


def score_chain() -> None:
    heading("Three operators of one class in a chain, one of which does 80% of the work")
    for name, by, slow in (
        ("chain", "thread dumps", "enrich"),
        ("flame", "flame graphs", "encode"),
    ):
        top = top_stack(name, 1)
        check(f"{by} name it", top["operator"] == slow and top["function"].endswith("Score.map"))
        row("its share of the busy samples", top["share"], floor="x > 0.55 && x < 0.97")


@contextmanager
def sql_job(version: str, file: str, *changes: tuple[str, str]) -> Iterator[str]:
    """Gives the job's URL."""
    text = (ROOT / "lab/flink/sql" / file).read_text()
    for old, new in changes:
        text = text.replace(old, new)
    statements = scratch() / "statements.sql"
    statements.write_text(text)
    settings = f"{FRESH_METRICS} execution.checkpointing.interval=5s"
    with statements.open() as stdin, SqlCluster(version, "", settings, stdin=stdin) as flink:
        jobs = f"{flink.url}/jobs/overview"
        wait_for(
            120, file, lambda: any(job["state"] == "RUNNING" for job in get_json(jobs)["jobs"])
        )
        yield f"{flink.url}/jobs/{get_json(jobs)['jobs'][0]['jid']}"


def run_source_chain() -> None:
    file = "udf-in-source-chain.sql"
    with sql_job(OLDER, file) as url, Together() as beside:
        beside.start(record, "source-chain", url, 45)
        ask("source-chain", "predict --rate 200/s", url)
    with sql_job(OLDER, file, ("'60'", "'200'")) as url:
        ask("source-chain-200", "explain", url)


def score_source_chain() -> None:
    most = answer_to("source-chain")["predictions"][0]["capacity"]
    real = answer_to("source-chain-200")["operators"][0]["in_rate"]
    heading("A function of 10 ms in a legacy source's chain, at 60 records a second")
    row("the most that it is said to take", most, "/s", floor="x > 60 && x < 120", goal="x <= 100")
    row("what it takes when 200 a second come", real, "/s", floor="x > 80 && x < 105")
    check("then names the Calc", says("source-chain-200", "operator", "Calc[2]", "spend(buyer"))


def run_sql_twins() -> None:
    with sql_job(OLDER, "udf-in-source-chain.sql", (", 10)", ", 0)")) as url:
        ask("source-chain-twin", "predict --rate 200/s", url)
    with sql_job("2.2.0", "udf-after-join.sql", (", 10)", ", 0)")) as url:
        ask("join-twin", "explain", url)


def score_sql_twins() -> None:
    heading("The SQL jobs with a function that takes no time")
    taken = answer_to("source-chain-twin")["predictions"][0]["throughput"]
    row("what the source's chain sustains of 200/s", taken or 0, "/s", floor="x == 200")
    check("finds nothing in the join", not kinds("join-twin"))


def run_join() -> None:
    for version in (OLDER, "2.2.0"):
        with sql_job(version, "udf-after-join.sql") as url, Together() as beside:
            beside.start(record, "join", url, 40)
            ask(f"join-{version}", "explain", url)


def score_join() -> None:
    heading("A function of 10 ms after a cheap join")
    for version in (OLDER, "2.2.0"):
        named = says(f"join-{version}", "operator", "are in Calc[", "Spend.eval", "spend(")
        check(f"Flink {version}: names the Calc, its function and its text", named)


run_in_turn(
    {
        "watermark": (run_watermark, score_watermark),
        "partition": (run_partition, score_partition),
        "restarts": (run_restarts, score_restarts),
        "checkpoints": (run_checkpoints, score_checkpoints),
        "chain": (run_chain, score_chain),
        "source-chain": (run_source_chain, score_source_chain),
        "join": (run_join, score_join),
        "sql-twins": (run_sql_twins, score_sql_twins),
    }
)
