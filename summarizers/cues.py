"""The extractive summarizer's patterns, by name."""

import re
from functools import cache

from afternote import data


@cache
def sign(name: str) -> re.Pattern[str]:
    return data.pattern("summarizers", "cues", name)
