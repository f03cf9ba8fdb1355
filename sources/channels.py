"""Matches the channels that a user asked for with those that exist."""

import difflib
import re
from collections.abc import Iterable

from afternote.chat import Channel
from afternote.errors import SetupError

CHANNEL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
"""An id goes into ledger keys and into the note's link."""


def choose(wanted: Iterable[str], known: Iterable[Channel], *, where: str, advice: str) -> list[Channel]:
    index = {key.casefold(): channel for channel in known for key in (channel.name, channel.id)}
    chosen: list[Channel] = []
    problems: list[str] = []
    for name in wanted:
        key = name.removeprefix("#").casefold()
        if key in index:
            chosen.append(index[key])
        else:
            close = difflib.get_close_matches(key, index, n=1)
            hint = f"Did you mean #{index[close[0]].name}? " if close else ""
            problems.append(f"{where} has no channel {name}. {hint}{advice}")
    if problems:
        raise SetupError("\n".join(problems))
    return list(dict.fromkeys(chosen))
