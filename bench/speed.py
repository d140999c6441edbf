"""Times each command on each kind of source, against a plain pass over the same bytes.

The inputs are made once, and cached (3 GB). `growth` and `analysis` are benchmarks of their own.

Usage: ./dev bench speed [PART...]    inputs (only makes them), commands, interfaces, history,
                                      archives, serve, start
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median

from bench.support import inputs, shapes
from bench.support.harness import (
    ask_weir,
    check,
    choose,
    figures,
    finish,
    heading,
    measure_briefly,
    megabytes,
    memory_mb,
    program,
    row,
    say,
)
from lab import ROOT, WEIR
from lab.processes import fail, output, scratch, wait_for
from lab.servers import Server, get_json, http
from lab.spark.history import HistoryServer

SIZES = "--cores " + ",".join(map(str, range(1, 65)))
ON_TRACES = {"show": "", "explain": "", "diff": "", "report": "-o -"}
ON_LOGS = ON_TRACES | {"predict": SIZES, "size": "--deadline 1000h"}
ON_FLOWS = {"show": "", "predict": "--cores 8", "size": "--deadline 20m", "report": "-o -"}
ON_STREAMS = {"show": "", "explain": "", "predict": "--rate 5k/s", "size": "", "report": "-o -"}
ON_FOLDERS = {"explain": "", "report": "-o -"}


@dataclass
class Input:
    name: str
    path: Path
    commands: dict[str, str]  # with their flags
    floor: float = 0  # for `explain`, where goals apply; another command may take four times that
    plain: Path | None = None  # the same bytes, unpacked


@cache
def real_logs() -> list[Input]:
    made = {name: make(10) for name, make in shapes.REAL_LOGS.items()} | shapes.public_logs()
    return [Input(name, path, ON_LOGS, floor=1) for name, path in made.items()]


@cache
def all_inputs() -> list[Input]:
    plans = shapes.REAL_LOGS["plans"](10)
    recording = inputs.flink_recording(samples=10_000, operators=10, instances=8)
    return [
        *real_logs(),
        *(Input(name, make(10), ON_LOGS, floor=8) for name, make in shapes.LEAN_LOGS.items()),
        *(Input(name, make(10), ON_TRACES, floor=2) for name, make in shapes.TRACES.items()),
        *(
            Input(f"plans, {tool}", shapes.packed(plans, tool), {"explain": ""}, 1.5, plans)
            for tool in ("zstd", "gzip", "lz4")
        ),
        Input("20,000 logs", shapes.many_logs(20_000), ON_FOLDERS),
        Input("Flink recording", recording, ON_STREAMS | {"autoscale": ""}),
        Input("flow of 5,000 operators", inputs.flow(operators=5000), ON_FLOWS),
    ]


def md5sum_s(source: Path) -> float:
    if source.is_dir():
        return measure_briefly("find", source, "-type f -exec md5sum {} +").wall_s
    return measure_briefly("md5sum", source).wall_s


def weir_s(command: str, source: Input) -> float:
    paths = [source.path] * (2 if command == "diff" else 1)
    # Where weir cannot tell, `size` has done all its work too.
    return measure_briefly(WEIR, command, *paths, source.commands[command], ok=(0, 3)).wall_s


def commands() -> None:
    gaps, sweeps = [], []
    for source in all_inputs():
        plain_s = md5sum_s(source.plain or source.path)
        times_s = {command: weir_s(command, source) for command in source.commands}
        for command, time_s in times_s.items():
            passes = 2 if command == "diff" else 1
            gaps.append((time_s / (passes * plain_s), time_s, command, source))
        if source.commands is ON_LOGS:
            sweeps.append((times_s["predict"] / times_s["explain"], source.name))
    heading("Each command's time over md5sum's on the same bytes, the widest gap first")
    for ratio, time_s, command, source in sorted(gaps, key=lambda gap: -gap[0]):
        scale = 1 if command == "explain" else 4
        limits = [f"x <= {scale * each:g}" for each in (source.floor, 0.5) if source.floor]
        row(f"{source.name}: {command}, {time_s:.3f} s", ratio, "times", *limits)
    heading("predict for 64 sizes, over explain")
    for ratio, name in sorted(sweeps, reverse=True):
        row(name, ratio, "times", floor="x <= 5", goal="x <= 2")


def serve(*arguments: Path | str) -> tuple[Server, str]:
    """The server, and the URL of its first source."""
    server = Server("weir", WEIR, "serve", *arguments, "--listen 0")
    api = server.await_line(r"serving at (\S+)/") + "/api/v1/sources"
    return server, f"{api}/{get_json(api)['sources'][0]['id']}"


def served_s(source: Path) -> float:
    """From the server's start until a client has the source's page."""
    with Server("weir", WEIR, "serve", source, "--listen 0") as server:
        start_s = time.perf_counter()
        while "serving at" not in (said := server.log.read_text()):
            time.sleep(0.001)
        api = said.split("serving at ")[1].split()[0] + "api/v1/sources"
        while (first := get_json(api)["sources"][0])["updated_s"] is None:
            time.sleep(0.005)
        http("GET", f"{api}/{first['id']}")
        return time.perf_counter() - start_s


def interfaces() -> None:
    shutil.copytree(ROOT / "python/weir", scratch() / "weir")
    shutil.copy(WEIR.parent / "packaging/libweir.so", scratch() / "weir")
    timed = "import sys, time, weir; t = time.time(); {}; print(time.time() - t)"
    questions = {
        "explain": ("", "weir.explain(sys.argv[1])"),
        "predict": (SIZES[2:], "weir.predict(sys.argv[1], cores=range(1, 65))"),
        "size": ("deadline 1000h", "weir.size(sys.argv[1], deadline='1000h')"),
    }
    heading("Each interface's time over the program's")
    for source in all_inputs():
        if source.name not in ("tasks", "plans", "trace"):
            continue
        for command in filter(source.commands.__contains__, questions):
            options, call = questions[command]
            own_s = weir_s(command, source)
            for name, words in {
                "C": (program("library"), command, source.path, options),
                "Python": (
                    f'env PYTHONPATH={scratch()} python3 -c "{timed.format(call)}"',
                    source.path,
                ),
            }.items():
                time_s = median(figures(*words)[0] for _ in range(3))
                row(f"{source.name}: {command} from {name}", time_s / own_s, "times", "x <= 2.5")
        ratio = median(served_s(source.path) for _ in range(3)) / weir_s("report", source)
        row(f"{source.name}: serve, over report", ratio, "times", floor="x <= 2.5")


def history_server(log: Path) -> tuple[float, float]:
    """The seconds of the first request for the jobs, which replays the log, and the memory then."""
    folder = shapes.FOLDER / "served"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "log").hardlink_to(log)
    with HistoryServer(folder) as server:
        [application] = server.get("applications")
        attempt = application["attempts"][0].get("attemptId")
        start_s = time.perf_counter()
        server.get(f"applications/{application['id']}{f'/{attempt}' if attempt else ''}/jobs")
        return time.perf_counter() - start_s, memory_mb(server.process.pid, "VmRSS")


def history() -> None:
    heading("explain against the History Server's replay, without its start")
    for source in real_logs():
        if source.name == "Databricks":  # Spark itself does not read these.
            continue
        replay_s, replay_mb = history_server(source.path)
        cost = measure_briefly(WEIR, "explain", source.path)
        label = (
            f"{source.name}, {megabytes(source.path):.0f} MB: {replay_s:.1f} s, {cost.wall_s:.3f} s"
        )
        row(label, replay_s / cost.wall_s, "times", floor="x >= 30", goal="x >= 100")
        label = f"  memory: {replay_mb:.0f} MB, {cost.peak_mb:.0f} MB"
        row(label, replay_mb / cost.peak_mb, "times", floor="x >= 10")


ARCHIVES = {".zip": "unzip -tqq", ".tar.gz": "tar -xzOf"}


def archives() -> None:
    heading("An archive of 2,000 logs, over unpacking it to nowhere and reading its folder")
    folder_s = measure_briefly(WEIR, "explain", shapes.many_logs(2000)).wall_s
    for kind, unpack in ARCHIVES.items():
        archive = shapes.many_logs(2000, kind)
        time_s = measure_briefly(WEIR, "explain", archive).wall_s
        ratio = time_s / (measure_briefly(unpack, archive).wall_s + folder_s)
        row(f"{kind}: {time_s:.2f} s; the folder {folder_s:.2f} s", ratio, "times", "x <= 1.5")
    for kind in ARCHIVES:
        start_s = time.perf_counter()
        counts = ask_weir("explain", shapes.many_logs(2000, kind, 998_000))["counts"]
        row(f"{kind} of a million files, 2,000 of them logs", time.perf_counter() - start_s, "s")
        check("  finds all", (counts["applications"], counts["other_files"]) == (2000, 998_000))


def read_mb(server: Server) -> float:
    return int(Path(f"/proc/{server.process.pid}/io").read_text().split()[1]) / 1e6


def serve_again() -> None:
    heading("weir serve --refresh, as a log joins 2,000 others")
    folder = Path(shutil.copytree(shapes.many_logs(2000), scratch() / "served"))
    for log in folder.iterdir():
        os.utime(log, (time.time() - 3600,) * 2)
    server, url = serve(folder, "--refresh 1s")
    with server:
        wait_for(60, "the first table", lambda: read_mb(server) > 70)
        wait_for(60, "the first table", lambda: "local-1772366400000" in http("GET", url))
        first_mb = read_mb(server)
        shutil.copy(ROOT / "tests/fixtures/spark/gc.zstd", folder / "newcomer")
        wait_for(60, "the new row", lambda: "newcomer" in http("GET", url))
        row("read at first", first_mb, "MB")
        row("read since", read_mb(server) - first_mb, "MB", floor="x < 1")


def start() -> None:
    def median_ms(*command: Path | str) -> float:
        words, times_s = list(map(str, command)), []
        nowhere = [(os.POSIX_SPAWN_OPEN, each, os.devnull, os.O_WRONLY, 0) for each in (1, 2)]
        for _ in range(101):
            start_s = time.perf_counter()
            child = os.posix_spawnp(words[0], words, os.environ, file_actions=nowhere)
            if os.waitpid(child, 0)[1]:
                fail(f"{words} failed")
            times_s.append(time.perf_counter() - start_s)
        return 1000 * median(times_s)

    heading("explain on a small file, from start to exit")
    nothing_ms = median_ms("true")
    row("the program `true`", nothing_ms, "ms")
    for name in (
        "tests/fixtures/spark/minimal",
        "examples/spark/nightly-report.zstd",
        "examples/spark/skewed-join.zstd",
        "tests/fixtures/traces/bazel.json",
        "examples/flink/wordcount.jsonl.zst",
    ):
        time_ms = median_ms(WEIR, "explain", ROOT / name)
        row(name, time_ms, "ms", goal="x < 3")
        row("  as long as `true`", time_ms / nothing_ms, "times", floor="x <= 12")


def make_inputs() -> None:
    for source in all_inputs():
        output("find", source.path, "-type f -exec cksum {} +")  # into the page cache
    for kind in ARCHIVES:
        shapes.many_logs(2000, kind), shapes.many_logs(2000, kind, 998_000)
    say(f"the inputs are in {shapes.FOLDER.parent}")


PARTS: dict[str, Callable[[], None]] = {
    "inputs": make_inputs,
    "commands": commands,
    "interfaces": interfaces,
    "history": history,
    "archives": archives,
    "serve": serve_again,
    "start": start,
}

if __name__ == "__main__":
    for part in (parts := choose(PARTS, sys.argv[1:])):
        PARTS[part]()
    if parts != ["inputs"]:
        finish()
