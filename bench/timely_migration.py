"""Moving a Timely job's state while it runs. All but the first three parts need the lab's hosts.

Usage: ./dev bench timely_migration [PART...]
  latency  the worst while half of the state goes to another process. It takes 3 GB of memory
  rest     the throughput of a keyed operator, beside one without bins
  cache    a job with its state on disk, run again with the cache that weir asks for
  words, q3, q5, q8  weir autoscale --apply, while the load doubles and halves
  hot      a few words, all on one worker, become most of the input
  disk     a job with much more state than memory
"""

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from subprocess import PIPE
from typing import Any

from bench.support.harness import ask_weir, check, choose, finish, heading, in_turns, row, say
from bench.support.timely import Job, Outcome, free_addresses, in_threads, timely_lab
from lab import WEIR
from lab.hosts import Cluster, cluster
from lab.processes import output, scratch, start, wait_for

WORKER_CORES = 0.2
LOAD = 0.65  # Of what two workers take in a probe. They are then about 60% busy.
ROUND_S = 0.25  # Many times a host's period, so that its quota shows as a slower core.
DOUBLE_S, HALVE_S, END_S = 8, 60, 100  # A step of a move takes a round, and a move 60 steps.
QUICK_RULES = "--warm-up 1s --scale-down-delay 0"
# Microseconds for each event that reaches the first keyed operator.
COSTS = {"words": 10, "q3": 400, "q5": 10, "q8": 100}


def keys(megabytes: int, entry_bytes: int = 256) -> str:
    """An entry is a key, a count, and the ballast with its length."""
    return f"keys={megabytes * 2**20 // entry_bytes} fill=1 words={entry_bytes // 8 - 3}"


def latency() -> None:
    def worst_ms(label: str, megabytes: int, pacing: str = "") -> float:
        job = "query=count active=1 rescale=2 rate=100000 round=100 ahead=1000 seconds=300"
        outcome = Job(2, job, keys(megabytes), pacing).finish()
        assert outcome.moved
        begin_s, end_s = outcome.moved
        worst = 1000 * outcome.worst_latency_s(begin_s, end_s + 0.1)
        row(f"{megabytes:,} MiB, {label}", worst, "ms")
        row("  the move takes", end_s - begin_s, "s")
        row("  the worst before it", 1000 * outcome.worst_latency_s(0.2, begin_s - 0.01), "ms")
        return worst

    heading("The worst latency during a move, at 100,000 records a second")
    at_once = worst_ms("all at once", 512, "batch=inf")
    worst_ms("bin by bin", 512, "batch=1")
    paced = worst_ms("by default", 512)
    row("all at once over the default", at_once / paced, "times", "x >= 20")
    small, large = worst_ms("by default", 160), worst_ms("by default", 1600)
    row("with ten times the state", large / small, "times", "x < 5", goal="x < 1.5")


def rest() -> None:
    def loss_row(label: str, job: str, pairs: int, floor: str) -> None:
        def throughput(plain: int) -> float:
            rounds = "round=10000 fill=1 feeders=2 ahead=4 seconds=0.3"
            return in_threads(2, rounds, job, f"plain={plain}").rounds_per_s()

        rates = in_turns(pairs, throughput, 1, 0)
        loss = median(100 * (1 - keyed / plain) for plain, keyed in rates)
        row(label, loss, "%", floor, goal="x <= 10")
        row("  of so many million records a second", median(one for one, _ in rates) / 100)

    heading("Throughput lost at rest, on two workers, in rounds of 10,000")
    loss_row("word count, 100,000 words", "query=words", 9, "x < 25")
    loss_row("a count of 100,000 integers", "query=count", 9, "x < 55")
    loss_row("a count of integers, with 512 MiB", f"query=count {keys(512)}", 5, "x < 55")


def on_disk(cache_bytes: float) -> str:
    # /tmp may be in memory.
    return shlex.join([f"store={timely_lab().with_name('state')}", f"cache={cache_bytes}"])


def cache() -> None:
    megabytes, address = 32, free_addresses(1)[0]
    job = f"query=count round=100 ahead=2 {keys(megabytes, 1024)}"
    running = Job(1, job, on_disk(2e6), f"seconds=8 listen=tcp://{address}")

    def is_filled() -> bool:
        status = json.loads(output("curl --silent", f"{address}/status", ok=(0, 7)) or "{}")
        return bool(status.get("cache") and status["cache"]["state_bytes"] >= megabytes * 2**20)

    wait_for(100, "the state to fill", is_filled)
    (count,) = ask_weir("size", f"tcp://{address}", "--rate 1M/s", ok=(0, 3))["operators"]
    before = 100 * running.finish().rounds_per_s()
    heading(f"{megabytes} MiB on disk, behind a cache of 2 MB")
    row("the cache that weir asks for", count.get("cache_bytes", 0) / 1e6, "MB", "x > 34")
    after = 100 * in_threads(1, job, on_disk(count["cache_bytes"]), "seconds=4").rounds_per_s(1)
    row("the gain that it expects", count["true_rate_per_instance"] / before, "times")
    row("the gain of a rerun", after / before, "times", "x > 1.1")


@contextmanager
def slow_hosts() -> Iterator[Cluster]:
    with cluster(4) as made:
        for host in made.hosts:
            host.limit(cores=WORKER_CORES)
        yield made


def at_load(hosts: Cluster, job: str, load: float) -> str:
    """The job, at that part of the rate which two workers are found to take."""
    size = 10_000
    probe = Job(hosts.hosts, job, f"active=2 round={size} ahead=4 seconds=4").finish()
    rate = load * size * probe.rounds_per_s(0.5)
    return f"{job} active=2 rate={rate:.0f} round={rate * ROUND_S:.0f} ahead=8"


def under_weir(hosts: Cluster, job: str, interval_s: int = 3) -> tuple[Outcome, list[Any]]:
    """With what weir has decided."""
    url, token = f"tcp://{hosts.hosts[0].address}:7700", scratch() / "token"
    token.write_text("lab")
    running = Job(hosts.hosts, job, f"listen={url} token=lab")
    ask = (hosts.switch.enter, WEIR)
    show = partial(output, *ask, "show", url, "--token-file", token, ok=(0, 1))
    wait_for(20, "the job to listen", show)
    flags = ("--token-file", token, "--history", running.folder / "history.db", QUICK_RULES)
    weir = start(
        *ask, "autoscale", url, f"--apply --json --interval {interval_s}s", *flags, stdout=PIPE
    )
    outcome = running.finish()
    weir.terminate()
    return outcome, [json.loads(line) for line in weir.communicate()[0].splitlines()]


def steps_of(entries: list[Any]) -> list[int]:
    """A rollback counts as 0."""
    acts = (entry for entry in entries if entry["action"] in ("rescale", "rollback"))
    return [one["operators"][0]["recommended"] if one["action"] == "rescale" else 0 for one in acts]


def say_decisions(entries: list[Any]) -> None:
    for entry in entries:
        busy = "".join(f"{one.get('utilization') or 0:.0%}" for one in entry["operators"])
        say(f"  {busy:>4} {entry['action']}: {entry['reason']}")


def autoscale(query: str, hosts: Cluster) -> None:
    job = at_load(hosts, f"query={query} compute=1 cost={COSTS[query]}", LOAD)
    outcome, entries = under_weir(hosts, f"{job} double={DOUBLE_S} halve={HALVE_S} seconds={END_S}")
    is_exact = outcome.is_exact(job)
    heading(f"{query} computes on hosts of {WORKER_CORES} cores: from 2 to {steps_of(entries)}")
    say_decisions(entries)
    row("it goes to 4 and back, in one step each", steps_of(entries) == [4, 2], goal="x == 1")
    check(f"all {outcome.results:,} results are exact", is_exact)
    row("the worst latency at the end", outcome.worst_latency_s(END_S - 2, END_S), "s", "x < 1")


def hot(hosts: Cluster) -> None:
    heat_s, end_s = 3, 36
    job = at_load(hosts, f"query=words compute=1 cost={COSTS['words']}", 0.7)
    job += f" hot=0.9 heat={heat_s / ROUND_S}"
    # The job takes some 4 s to be sure of a skew.
    outcome, entries = under_weir(hosts, f"{job} seconds={end_s}", interval_s=6)
    left = Job(hosts.hosts, job, "rebalance=0 seconds=8").finish()
    late = [done for due, done in outcome.rounds if done - due > 2 * ROUND_S]
    is_exact = outcome.is_exact(job)
    heading("Hot bins, on two active workers of four")
    say_decisions(entries)
    share = 100 * ROUND_S
    row("of its rate, if bins stay", share * left.rounds_per_s(heat_s + 1), "%", "x < 90")
    row("of its rate, at the end", share * outcome.rounds_per_s(end_s - 4), "%", "x > 97")
    row("the backlog is gone after", max(late, default=heat_s) - heat_s, "s", "x < 20")
    row("weir adds no worker", not steps_of(entries), goal="x == 1")
    check("the results are exact", is_exact)


def disk() -> None:
    limit_mb, megabytes = 32, 256
    job = f"query=count active=1 rescale=2 rate=500 round=10 ahead=1000 {keys(megabytes, 1024)}"
    with cluster(2) as (_, hosts):
        for host in hosts:
            host.limit(memory_mb=limit_mb)
        outcome = Job(hosts, job, on_disk(4e6), "seconds=600").finish()
    assert outcome.moved
    heading(f"{megabytes} MiB on disk, on two hosts of {limit_mb} MiB; half of it moves")
    row("the move takes", outcome.moved[1] - outcome.moved[0], "s")
    row("the worst latency in it", 1000 * outcome.worst_latency_s(*outcome.moved), "ms")
    check("the results are exact", outcome.is_exact(job))


def main(named: list[str]) -> None:
    alone = {part.__name__: part for part in (latency, rest, cache, disk)}
    on_hosts: dict[str, Callable[[Cluster], None]] = {q: partial(autoscale, q) for q in COSTS}
    on_hosts["hot"] = hot
    parts = choose([*alone, *on_hosts], named)
    timely_lab()
    for part in parts:
        alone.get(part, lambda: None)()
        if part in on_hosts:
            with slow_hosts() as hosts:
                on_hosts[part](hosts)
    finish()


if __name__ == "__main__":
    main(sys.argv[1:])
