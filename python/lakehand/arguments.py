"""Turns Python values into a command line in which no value can be taken for an option."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable, Mapping


def command_line(command: str, arguments: Iterable[object], options: Mapping[str, object]) -> list[str]:
    """The words after `lakehand`. None and False leave an option out, and a list or a mapping repeats it."""
    words = [*command.split(), "--json"]
    for name, value in options.items():
        option = "--" + name.rstrip("_").replace("_", "-")  # `from` is a keyword, so --from is `from_`
        if value is True:
            words.append(option)
        elif value is not False:
            words += [f"{option}={text}" for text in _texts(value)]
    return [*words, "--", *(text for argument in arguments for text in _texts(argument))]


def _texts(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{_text(old)}={_text(new)}" for old, new in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return [_text(item) for item in value]
    return [_text(value)]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.path.join(".", value)  # a relative path must start with a dot, which pathlib drops
    if isinstance(value, datetime.datetime):
        if value.utcoffset() is None:
            raise ValueError(f"{value} has no time zone")
        return value.isoformat()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        milliseconds = round(value.total_seconds() * 1000)
        return f"{milliseconds}ms" if milliseconds % 1000 else f"{milliseconds // 1000}s"
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    raise TypeError(f"{value!r} cannot be an argument of lakehand")
