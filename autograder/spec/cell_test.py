"""An ordinary nbgrader test cell, which an instructor has added to a lesson."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CellTest:
    id: str
    points: float
    source: str
