"""The library's table of options, in Python's spelling."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from typing import NamedTuple, Union

from . import _library as c

OptionValue = Union[str, float, "os.PathLike[str]"]


class Option(NamedTuple):
    help: str
    accepts: str
    default: str


def options() -> dict[str, Option]:
    """Every option that solve() and Solver take as a keyword."""
    rows = (row.contents for row in itertools.takewhile(bool, map(c.option_at, itertools.count())))
    return {
        row.name.decode().replace("-", "_"): Option(row.help.decode(), row.accepts.decode(), row.default.decode())
        for row in rows
    }


def as_list(given: Mapping[str, OptionValue]) -> bytes:
    def quoted(value: OptionValue) -> str:
        return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    return os.fsencode(" ".join(f"{name.replace('_', '-')}={quoted(value)}" for name, value in given.items()))
