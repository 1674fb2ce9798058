"""What the modules of `make bench-scale` share. Each has `measure(setup: Setup) -> Iterator[Measure]`."""

from dataclasses import dataclass
from pathlib import Path

FORMATS = ("hudi", "iceberg")
ALLOWANCE_MB = 100  # what the program may take beyond --memory


@dataclass(frozen=True)
class Setup:
    work: Path  # an empty folder on a disk
    binary: Path
    scale: float  # 1 gives the sizes that the goals are for
    laps: int

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    unit: str
    most: float | None = None  # the goal, if there is one
