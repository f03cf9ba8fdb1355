"""Puts a deed that was worded as an order in the past, lest a reader take it for something still to do."""

import re

from afternote import data
from filters.english import is_common

_CURES = data.words("summarizers", "cues", "cures")
_VERBS = _CURES | data.words("filters", "speech", "remedies")
_IRREGULAR: dict[str, str] = data.table("summarizers", "cues")["past_tenses"]
_OPENS_A_CLAUSE = re.compile(r"`[^`]*`|(?:^|(?<=, )|(?<= and )|(?<= then ))[a-z]+(?= |$)")


def in_the_past(text: str) -> str:
    def inflect(match: re.Match[str]) -> str:
        # After "and", most of these words could as well be nouns.
        verbs = _CURES if match.start() else _VERBS
        return _past(match[0]) if {match[0], match[0].removeprefix("re")} & verbs else match[0]

    return _OPENS_A_CLAUSE.sub(inflect, text)


def _past(verb: str) -> str:
    for prefix in ("", "re"):
        if verb.startswith(prefix) and (past := _IRREGULAR.get(verb.removeprefix(prefix))):
            return prefix + past
    if verb.endswith("ed"):
        return verb
    regular = re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
    doubled = f"{verb}{verb[-1]}ed"
    return doubled if verb[-1] != "e" and is_common(doubled) else regular
