"""Explain, predict and size parallel dataflow jobs.

A source is a path, a URL, a place in a bucket, or a live SparkSession. Options are the flags of
the command with the same name: `--data-scale 3` is `data_scale=3`, and `--from` is `from_`.
"""

import json
import os
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any, Protocol, TypeVar

from . import _spark
from ._library import (
    HTML,
    JSON,
    TEXT,
    Error,
    Handle,
    UsageError,
    call,
    encode,
    interruptibly,
    library,
    make_options,
    written,
)
from .results import (
    Answer,
    Difference,
    Explanation,
    Prediction,
    Report,
    ReportedAnswer,
    Sizing,
    Survey,
)

__all__ = [
    "Difference",
    "Error",
    "Explanation",
    "Prediction",
    "Report",
    "Sizing",
    "Source",
    "Survey",
    "UsageError",
    "diff",
    "explain",
    "predict",
    "report",
    "size",
]
__version__: str = library.weir_version().decode()


class _Session(Protocol):
    def stop(self) -> None: ...


Source = str | os.PathLike[str] | _Session
_NOT_WITH_AN_END = ("to", "query", "job_group", "price", "since", "match")
_A = TypeVar("_A", bound=Answer)
_R = TypeVar("_R", bound=ReportedAnswer)


def explain(source: Source, **options: object) -> Explanation:
    """Why was it slow? Several Spark logs, `since`, `match` or `price` give a Survey."""
    flags = make_options("explain", options)
    (place,) = _locate(flags, options, source)

    def work() -> Explanation:
        opened = _open(place, flags, as_table=options.get("price") is not None)
        if opened.kind == "survey":
            return _reported(_answer(Survey, opened), opened, "explain", options)
        why = Handle("explanation", call("explain", opened, flags, returns=c_void_p), opened)
        return _reported(_answer(Explanation, why), opened, "explain", options)

    return interruptibly(flags, work)


def predict(source: Source, **options: object) -> Prediction:
    """What if? For example `cores=[8, 16]`, or `speedup={"parse": 2}`."""
    return _what_if("predict", "prediction", Prediction, source, options)


def size(source: Source, **options: object) -> Sizing:
    """How much does it need? For example `deadline="20min"`. Check `meets_target`."""
    return _what_if("size", "sizing", Sizing, source, options)


def diff(before: Source, after: Source, **options: object) -> Difference:
    """What changed between two runs? With `fail_over="10%"`, check `over_limit`."""
    flags = make_options("diff", options)
    places = _locate(flags, options, before, after)

    def work() -> Difference:
        jobs = [_open_job(place, flags) for place in places]
        address = call("diff", *jobs, flags, returns=c_void_p)
        return _answer(Difference, Handle("difference", address, *jobs))

    return interruptibly(flags, work)


def report(source: Source, **options: object) -> Report:
    """All three answers on one page."""
    flags = make_options("report", options)
    (place,) = _locate(flags, options, source)
    return interruptibly(flags, lambda: _page(_open(place, flags), flags))


def _locate(flags: Handle, options: Mapping[str, object], *sources: Any) -> list[bytes]:
    places = [
        encode(_spark.event_log(each) if _spark.is_session(each) else os.path.expanduser(each))
        for each in sources
    ]
    sessions = list(filter(_spark.is_session, sources))
    is_whole = all(options.get(name) is None for name in _NOT_WITH_AN_END)
    if sessions and is_whole and all(map(_spark.is_idle, sessions)):
        call("options_set", flags, b"to", b"-0s")  # the log has no end, but its jobs have ended
    call("check", (c_char_p * len(places))(*places), c_size_t(len(places)), None, flags)
    return places


def _open_job(place: bytes, flags: Handle) -> Handle:
    return Handle("job", call("job_open", place, flags, returns=c_void_p))


def _open(place: bytes, flags: Handle, as_table: bool = False) -> Handle:
    job, survey = c_void_p(), c_void_p()
    call("open", place, flags, None if as_table else byref(job), byref(survey))
    return Handle("job", job.value) if job.value else Handle("survey", survey.value or 0)


def _what_if(
    command: str, result: str, kind: type[_R], source: Source, options: Mapping[str, object]
) -> _R:
    flags = make_options(command, options)
    call("options_set", flags, b"latest", None)
    (place,) = _locate(flags, options, source)

    def work() -> _R:
        job = _open_job(place, flags)
        handle = Handle(result, call(command, job, flags, returns=c_void_p), job)
        return _reported(_answer(kind, handle), job, command, options)

    return interruptibly(flags, work)


def _answer(kind: type[_A], handle: Handle) -> _A:
    write = f"{handle.kind}_write"
    return kind(json.loads(written(write, handle, JSON)), written(write, handle, TEXT))


def _page(opened: Handle, flags: Handle) -> Report:
    write = "report_write" if opened.kind == "job" else "survey_write_report"
    return Report(written(write, opened, flags, HTML))


def _reported(answer: _R, opened: Handle, command: str, options: Mapping[str, object]) -> _R:
    def make() -> Report:
        flags = make_options(command, options)  # new ones, since a Ctrl-C cancels them for good
        return interruptibly(flags, lambda: _page(opened, flags))

    answer._report = make
    return answer
