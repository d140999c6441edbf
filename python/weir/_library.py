"""weir.h through ctypes: calls that raise, objects that free themselves, and Ctrl-C."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from ctypes import byref, c_bool, c_char_p, c_int, c_size_t, c_void_p
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
TEXT, JSON, HTML = 0, 2, 6
USAGE = 2

# ctypes gives up the interpreter's lock during each call.
library = ctypes.CDLL(str(Path(__file__).with_name("libweir.so")))
libc = ctypes.CDLL(None)
library.weir_version.restype = c_char_p
library.weir_options_new.restype = libc.open_memstream.restype = c_void_p


class Error(Exception):
    """The input, the engine or the machine failed."""


class UsageError(Error, ValueError):
    """An option is unknown or malformed, or does not fit the source."""


class _Error(ctypes.Structure):
    _fields_ = [
        ("status", c_int),
        ("message", ctypes.c_char * 1024),
        ("reserved", ctypes.c_longlong * 4),
    ]


class _Flag(ctypes.Structure):
    _fields_ = [(name, c_char_p) for name in ("name", "value", "help", "group")]


def call(name: str, *arguments: object, returns: Any = c_bool) -> Any:
    """Calls weir_NAME, whose last argument is the error."""
    function = library[f"weir_{name}"]
    function.restype = returns
    error = _Error()
    if result := function(*arguments, byref(error)):
        return result
    kind = UsageError if error.status == USAGE else Error
    raise kind(error.message.decode(errors="replace"))


class Handle:
    """An object of the library's. It keeps alive those that it refers to."""

    def __init__(self, kind: str, address: int, *owners: "Handle") -> None:
        self.kind = kind
        self._as_parameter_ = c_void_p(address)
        self._owners = owners
        self._free = library[f"weir_{kind}_free"]

    def __del__(self) -> None:
        self._free(self)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError("a source or an option holds a NUL")
    return encoded


def _spell(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _values(flag: _Flag, value: object) -> Iterator[str]:
    """One for each time that the flag would be typed."""
    if isinstance(value, Mapping):
        yield from (f"{name}={_spell(each)}" for name, each in value.items())
    elif isinstance(value, str | bytes) or not hasattr(value, "__iter__"):
        yield _spell(value)
    elif flag.value.endswith(b",..."):
        yield ",".join(map(_spell, value))
    else:
        yield from map(_spell, value)


def make_options(command: str, given: Mapping[str, object]) -> Handle:
    if not (address := library.weir_options_new()):
        raise MemoryError
    options = Handle("options", address)
    for keyword, value in given.items():
        name, flag = encode(keyword.rstrip("_").replace("_", "-")), _Flag()
        call("flag_find", command.encode(), name, byref(flag))
        if name == b"follow":
            raise UsageError("only the program follows a running job: weir explain --follow")
        if value is None or (value is False and flag.value is None):
            continue
        if flag.value is not None:
            for text in _values(flag, value):
                call("options_set", options, name, encode(text))
        elif value is True:
            call("options_set", options, name, None)
        else:
            raise UsageError(f"{keyword} is True or False")
    return options


def written(name: str, *arguments: object) -> str:
    """What weir_NAME writes to the FILE that follows these arguments."""
    text, size = c_void_p(), c_size_t()
    if not (file := c_void_p(libc.open_memstream(byref(text), byref(size)))):
        raise MemoryError
    try:
        call(name, *arguments, file)
        return ctypes.string_at(text, size.value).decode(errors="replace")
    finally:
        libc.fclose(file)
        libc.free(text)


def interruptibly(options: Handle, work: Callable[[], T]) -> T:
    """Python handles a signal only between its own instructions, so the library gets a thread."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="weir", daemon=True).start()
        return outcome.result()
    finally:
        if not outcome.done():
            library.weir_options_cancel(options)
