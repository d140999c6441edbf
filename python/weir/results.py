"""The answers. Each is a view of its command's JSON, which docs/schemas describes.

The annotations give the keys that all sources share, or nearly all: one that is absent is None.
Every other key of the JSON is an attribute too.
"""

import functools
import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    import pandas

R = TypeVar("R", bound="Record")


class Record:
    """An object of the JSON."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def to_dict(self) -> dict[str, Any]:
        return self._values

    def __getattr__(self, key: str) -> Any:
        kinds = _kinds(type(self))  # type: ignore[arg-type]
        if key.startswith("_") or (key not in self._values and key not in kinds):
            raise AttributeError(f"{type(self).__name__} has no {key!r}")
        return _view(self._values.get(key), kinds.get(key))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._values})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._values == other._values

    def __repr__(self) -> str:
        values = ", ".join(f"{key}={value!r}" for key, value in self._values.items())
        return f"{type(self).__name__}({values})"


class Table(list[R]):
    """A list of records."""

    kind: type[Record] = Record

    def to_pandas(self) -> "pandas.DataFrame":
        """One row for each record. A nested key becomes a column such as "size.cores"."""
        import pandas

        if not self:
            return pandas.DataFrame(columns=list(_kinds(self.kind)))  # type: ignore[arg-type]
        return pandas.json_normalize([record.to_dict() for record in self])


@functools.cache
def _kinds(record: type) -> dict[str, Any]:
    return {key: kind for key, kind in get_type_hints(record).items() if not key.startswith("_")}


def _view(value: Any, kind: Any) -> Any:
    record = next(
        (each for each in (*get_args(kind), kind) if Record in getattr(each, "__mro__", ())), Record
    )
    if get_origin(kind) is Table or (value and type(value) is list and type(value[0]) is dict):
        table = Table(map(record, value or ()))
        table.kind = record
        return table
    if get_origin(kind) is list:
        return value or []
    return record(value) if type(value) is dict and get_origin(kind) is not dict else value


class Report:
    """The page of `weir report`. A notebook shows it in the cell."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # Without a base, the page's links would lead to the notebook's own address.
        page = self.html.replace("<meta ", '<base href="about:srcdoc"><meta ', 1)
        return (
            '<iframe title="weir report" sandbox="allow-scripts allow-downloads" '
            'allow="clipboard-write" style="width:100%;height:800px;border:0" '
            f'srcdoc="{html.escape(page)}"></iframe>'
        )


class Answer(Record):
    """Prints as the command's text. Read `cannot_tell` before you act on one."""

    cannot_tell: list[str]
    warnings: list[str]
    _table: ClassVar[str]

    def __init__(self, values: dict[str, Any], text: str) -> None:
        super().__init__(values)
        self._text = text

    def to_pandas(self) -> "pandas.DataFrame":
        """The main table. Each other table has a to_pandas of its own."""
        return getattr(self, self._table).to_pandas()

    def __repr__(self) -> str:
        others = [each for each in self.warnings if each not in self.cannot_tell]
        return self._text + "".join(f"warning: {each}\n" for each in others)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class ReportedAnswer(Answer):
    """It keeps its source in memory, so that the report is of the same data."""

    _report: Callable[[], Report]

    def report(self) -> Report:
        return self._report()

    def _repr_html_(self) -> str:
        page = self.report()._repr_html_()
        return f"{super()._repr_html_()}<details><summary>Report</summary>{page}</details>"


class Finding(Record):
    kind: str
    subject: str
    message: str
    advice: str | None
    gain_s: float | None
    conf: str | None


class Participation(Record):
    name: str | None
    cp: float
    share: float | None


class Summary(Record):
    activity: Table[Participation]
    worker: Table[Participation]
    operator: Table[Participation]
    link: Table[Participation]
    query: Table[Participation]


class Window(Record):
    start_s: float
    end_s: float
    summary: Summary


class Application(Record):
    name: str | None
    id: str
    source: str
    duration_s: float | None
    core_hours: float | None
    wasted_core_hours: float | None
    cause: Finding | None


class Explanation(ReportedAnswer):
    duration_s: float | None
    counts: dict[str, int]
    summary: Summary
    windows: Table[Window]
    findings: Table[Finding]
    _table = "findings"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


class Survey(Explanation):
    """Of many applications. It has no summary, windows or findings of its own."""

    applications: Table[Application]
    failures: Table[Record]
    core_hours: float
    wasted_core_hours: float
    _table = "applications"


class Case(Record):
    cores: float | None
    response_time_s: float | None
    low_s: float | None
    high_s: float | None
    latency_s: float | None
    throughput: float | None
    method: str


class Prediction(ReportedAnswer):
    predictions: Table[Case]
    _table = "predictions"


class OperatorSize(Record):
    name: str
    parallelism: int
    recommended: int
    true_rate_per_instance: float | None


class Sizing(ReportedAnswer):
    meets_target: bool
    cores: int | None
    executors: int | None
    executor_cores: int | None
    conf: str | None
    operators: Table[OperatorSize]
    _table = "operators"


class Change(Record):
    name: str
    before_s: float
    after_s: float
    change_s: float


class Difference(Answer):
    before_s: float
    after_s: float
    change_s: float
    change: float | None
    over_limit: bool
    operators: Table[Change]
    activities: Table[Change]
    queries: Table[Change]
    _table = "operators"
