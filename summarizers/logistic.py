"""Turns signs and their weights into chances."""

import math
from collections.abc import Mapping, Sequence

Signs = dict[str, float]
"""Each from 0 to 1. What is out of the question has none."""


def chances(candidates: Sequence[Signs], weights: Mapping[str, float]) -> list[float]:
    return [chance(sum(weights[name] * value for name, value in signs.items())) if signs else 0 for signs in candidates]


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
