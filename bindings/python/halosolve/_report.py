"""What a solve says about itself. The fields are those of the C++ Report."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attempt:
    method: str
    precond: str
    precision: str
    reason: str
    iterations: int
    outcome: str


@dataclass(frozen=True)
class Level:
    rows: int
    nonzeros: int
    ranks: int


@dataclass(frozen=True)
class TimelinePhase:
    name: str
    seconds: float
    compute: float
    wait: float
    reduction: float
    imbalance: float
    messages: int
    bytes: int
    reductions: int


@dataclass(frozen=True)
class Report:
    status: str
    message: str
    iterations: int
    residual: float
    scaled_residual: float
    method: str
    precond: str
    precision: str
    reason: str
    device: str
    device_name: str
    ranks: int
    solving_ranks: int
    transport: str
    partition: str
    reordered: bool
    setup_seconds: float
    solve_seconds: float
    backward_error: float
    worst_row: int
    rebuilt: bool
    kept: bool
    null_space_dimension: int
    inconsistency: float
    operator_complexity: float
    preconditioner_bytes: int
    history: list[float] = field(repr=False)
    attempts: list[Attempt] = field(repr=False)
    levels: list[Level] = field(repr=False)
    phases: list[tuple[str, float]] = field(repr=False)
    timeline: list[TimelinePhase] = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.status == "converged"


def parse_report(text: bytes) -> Report:
    found = json.loads(text)
    found["history"] = [math.nan if value is None else value for value in found["history"]]
    found["attempts"] = [Attempt(**attempt) for attempt in found["attempts"]]
    found["levels"] = [Level(**level) for level in found["levels"]]
    found["phases"] = [(phase["name"], phase["seconds"]) for phase in found["phases"]]
    found["timeline"] = [TimelinePhase(**phase) for phase in found["timeline"]]
    found.update({name: math.nan for name, value in found.items() if value is None})
    return Report(**found)
