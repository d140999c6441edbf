"""The Python package, held to the program's own answers."""

import contextlib
import gc
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from datetime import timedelta
from pathlib import Path
from typing import Any

import weir

LOG = "examples/spark/nightly-report.zstd"
BEFORE, AFTER = "examples/spark/skewed-join.zstd", "examples/spark/skewed-join-cured.zstd"
FLOW = "examples/flows/orders.yaml"


def program(*words: str) -> str:
    return subprocess.run([os.environ["WEIR"], *words], capture_output=True, text=True).stdout


class Answers(unittest.TestCase):
    def same(self, answer: Any, command: str) -> None:
        self.assertEqual(answer.to_dict(), json.loads(program(*command.split(), "--json")))
        self.assertTrue(str(answer).startswith(program(*command.split())))

    def test_they_are_the_programs(self) -> None:
        self.same(weir.explain(Path(LOG), window="5s"), f"explain {LOG} --window 5s")
        self.same(weir.explain(LOG, price=0.4), f"explain {LOG} --price 0.4")
        self.same(weir.explain("examples/spark"), "explain examples/spark")
        self.same(weir.explain(LOG, from_="+2s"), f"explain {LOG} --from +2s")
        self.same(weir.predict(LOG, cores=range(4, 13, 4)), f"predict {LOG} --cores 4,8,12")
        self.same(weir.predict(FLOW, formulas=True, cores=None), f"predict {FLOW} --formulas")
        self.same(weir.predict(LOG, speedup={"e": 2}), f"predict {LOG} --speedup e=2")
        self.same(weir.size(FLOW, deadline=timedelta(minutes=2)), f"size {FLOW} --deadline 2min")
        self.same(
            weir.diff(AFTER, BEFORE, fail_over=["1%", "1s"]),
            f"diff {AFTER} {BEFORE} --fail-over 1% --fail-over 1s",
        )

    def test_they_are_typed(self) -> None:
        why = weir.explain(LOG)
        self.assertIsInstance(why.findings[0], weir.results.Finding)
        self.assertEqual(why.findings[0].kind, "straggler")
        self.assertAlmostEqual(sum(row.cp for row in why.summary.activity), 1, places=3)
        self.assertEqual((why.cannot_tell, why.windows), ([], []))
        self.assertEqual(why.engine, why.to_dict()["engine"])
        self.assertRaises(AttributeError, lambda: why.findigns)
        self.assertFalse(weir.size(LOG, deadline="1ms").meets_target)
        self.assertIsInstance(weir.explain("examples/spark"), weir.Survey)

    def test_the_report_is_of_what_was_read(self) -> None:
        with tempfile.NamedTemporaryFile() as copy:
            Path(copy.name).write_bytes(Path(LOG).read_bytes())
            why, page = weir.explain(copy.name), program("report", copy.name, "-o", "-")
        gc.collect()
        self.assertEqual(why.report().html, page)
        self.assertEqual(why._repr_html_().count("<"), 2)

    def test_each_has_a_cell(self) -> None:
        for answer in (
            weir.predict(LOG, cores=[4, 8]),
            weir.size(LOG, deadline="1ms"),
            weir.size(FLOW, deadline="2min"),
            weir.explain(LOG, by="worker"),
            weir.explain("examples/spark"),
        ):
            self.assertIn("<iframe", answer._repr_html_())
        self.assertIn("<pre>", weir.diff(BEFORE, AFTER)._repr_html_())

    def test_failures_raise(self) -> None:
        with self.assertRaisesRegex(weir.Error, "missing.log: No such file") as caught:
            weir.explain("missing.log")
        self.assertNotIsInstance(caught.exception, weir.UsageError)
        cases: list[tuple[dict[str, object], str]] = [
            ({"core": 4}, "did you mean --cores"),
            ({"cores": "many"}, "--cores"),
            ({"formulas": "no"}, "True or False"),
            ({"speedup": "a\0=2"}, "NUL"),
        ]
        for options, message in cases:
            with self.assertRaisesRegex(weir.UsageError, message):
                weir.predict(LOG, **options)

    def test_ctrl_c_ends_the_reading(self) -> None:
        def write_forever(pipe: str) -> None:
            with contextlib.suppress(BrokenPipeError), open(pipe, "wb", buffering=0) as file:
                file.write(b'{"Event":"SparkListenerLogStart","Spark Version":"4.0.0"}\n')
                lines = b'{"Event":"Other"}\n' * 100_000
                file.write(lines)
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                while file.write(lines):
                    time.sleep(0.01)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(pipe := f"{folder}/log")
            writer = threading.Thread(target=write_forever, args=[pipe], daemon=True)
            writer.start()
            self.assertRaises(KeyboardInterrupt, weir.explain, pipe)
            writer.join(60)
        self.assertFalse(writer.is_alive(), "the library went on reading")


if __name__ == "__main__":
    unittest.main()
