"""What the Timely adapter costs a CPU-bound job on two workers.

Short runs with and without it take turns, and the figure is the median loss of a pair.

Usage: ./dev bench timely_overhead [PAIRS]
"""

import json
import shlex
import sys
from statistics import median
from tempfile import TemporaryDirectory

from bench.support.harness import finish, heading, in_turns, row
from bench.support.timely import timely_lab
from lab.processes import output


def main(pairs: int = 40) -> None:
    lab = timely_lab()

    def loss_row(label: str, job: str, pairs: int, floor: str, log: int = 0) -> None:
        def throughput(is_traced: bool) -> float:
            with TemporaryDirectory() as folder:
                reader = f"log={log}" if log else shlex.quote(f"trace={folder}")
                trace = reader if is_traced else ""
                figures = json.loads(output(lab, "-w 2 compute=1 ahead=4 seconds=0.5", job, trace))
            return figures["throughput"]

        rates = in_turns(pairs, throughput, False, True)
        loss = median(100 * (1 - traced / plain) for plain, traced in rates)
        row(label, loss, "%", floor, goal="" if log else "x < 3")

    busy, idle = "parse=0.2 enrich=0.6 count=0.2", "parse=0 enrich=0 count=0"
    fewer = pairs // 4 + 1
    heading("Throughput lost to the Timely adapter")
    loss_row("1 us a record, in rounds of 10,000", f"round=10000 {busy}", pairs, "x < 6")
    loss_row("the same, in rounds of 100", f"round=100 {busy}", fewer, "x < 25")
    loss_row("  to Timely's logs alone, unread", f"round=100 {busy}", fewer, "x < 25", log=2)
    loss_row(
        "operators that do nothing, in rounds of 10,000", f"round=10000 {idle}", fewer, "x < 18"
    )
    finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
