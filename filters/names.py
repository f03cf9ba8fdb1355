"""Finds people's names, and leaves "will restart" and Jenkins alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import nicknames

from afternote import data
from filters.english import UNSPACED, WORD, fold, is_common

WORDLIKE = data.words("filters", "names", "wordlike")
_EVERYDAY = data.words("filters", "names", "plain")
PLAIN = _EVERYDAY | data.words("filters", "names", "technical")
_SPOKEN_TO = data.pattern("filters", "names", "spoken_to")
_SURELY_ACTS = data.pattern("filters", "names", "surely_acts")
_ACTS = data.pattern("filters", "names", "acts")

_STATUS = re.compile(r"[(\[|:].*| [-–—/] .*", re.DOTALL)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n⏎])[\s*_\"'(•>-]*$")
_REACH = 32
_SHORT = 2
_LONGEST_UNSPACED = 8


class Names:
    def __init__(self, names: Iterable[str], *, present: bool = False) -> None:
        """People who are `present` in a thread are matched on weaker signs, and by their nicknames."""
        self.present = present
        self.words: set[str] = set()
        self.given: set[str] = set()
        self.pairs: set[tuple[str, str]] = set()
        self.unspaced: set[str] = set()
        for name in names:
            # A display name often carries a status: "Ingrid (Tillwren)", "Priya | out until Monday".
            bare = _STATUS.sub("", name) or name
            parts = [fold(word) for word in WORD.findall(bare) if len(word) > 1]
            self.words.update(parts, (part.replace("'", "") for part in parts))
            if len(parts) > 1:
                self.given.add(parts[0])
                self.pairs.update(pairwise(parts), [(parts[0], parts[-1]), (parts[-1], parts[0])])
                self.words.add(parts[0] + parts[-1])
            runs = UNSPACED.findall(bare)
            self.unspaced.update(run for run in [*runs, "".join(runs)] if len(run) > 1)
        if present:
            short = {nickname for name in self.given for nickname in _nicknamer().nicknames_of(name)}
            self.words |= short
            self.given |= short


def members(words: Sequence[re.Match[str]], known: Sequence[Names]) -> set[tuple[int, int]]:
    """Where the known people's names stand."""
    found = {word.span() for word in words if _is_name(word, known)}
    for first, second in pairwise(words):
        if _is_full_name(first, second, known, found):
            found |= {first.span(), second.span()}
    found.update(span for word in words if not word[0].isascii() for span in _unspaced_names(word, known))
    return found


def surroundings(word: re.Match[str]) -> tuple[str, str]:
    return word.string[max(0, word.start() - _REACH) : word.start()], word.string[word.end() : word.end() + _REACH]


def starts_sentence(before: str) -> bool:
    return _SENTENCE_START.search(before) is not None


def _is_name(match: re.Match[str], known: Sequence[Names]) -> bool:
    word = fold(match[0])
    holders = [names for names in known if word in names.words]
    if not holders:
        return False
    plain = word in PLAIN or len(word) <= _SHORT
    given = any(word in names.given for names in holders)
    if not plain and word not in WORDLIKE and (given or not is_common(word)):
        return True
    return _is_used_as_name(match, plain=plain, given=given, present=any(names.present for names in holders))


def _is_used_as_name(match: re.Match[str], *, plain: bool, given: bool, present: bool) -> bool:
    """For a name that is also a word."""
    capital = match[0].istitle()
    before, after = surroundings(match)
    acts = _ACTS.match(after) is not None
    if _SPOKEN_TO.search(before):
        return capital or (given and (present or (acts and not plain)))
    if plain and not (present and capital):
        return False
    if _SURELY_ACTS.match(after):
        return capital or given
    if capital and not starts_sentence(before):
        # Among other capitals, as in a title, a capital means nothing.
        return present or not re.match(r" [A-Z][a-z]", after)
    return acts and (capital or (present and given and not before.endswith(("the ", "a ", "i ", "we ", "it "))))


def _is_full_name(
    first: re.Match[str], second: re.Match[str], known: Sequence[Names], found: set[tuple[int, int]]
) -> bool:
    joint = first.string[first.end() : second.start()]
    if joint not in {" ", ".", "_", "-"}:
        return False
    pair = fold(first[0]), fold(second[0])
    holders = [names for names in known if pair in names.pairs]
    if not holders:
        return False
    is_marked = joint == "." or (first[0].istitle() and second[0].istitle())
    is_likely = first.span() in found or second.span() in found or any(names.present for names in holders)
    return (is_marked or is_likely) and not set(pair) <= _EVERYDAY


def _unspaced_names(word: re.Match[str], known: Sequence[Names]) -> Iterator[tuple[int, int]]:
    text = word.string
    for run in UNSPACED.finditer(text, *word.span()):
        for start in range(run.start(), run.end()):
            for stop in range(start + 2, min(start + _LONGEST_UNSPACED, run.end()) + 1):
                if any(text[start:stop] in names.unspaced for names in known):
                    yield start, stop


@cache
def _nicknamer() -> nicknames.NickNamer:
    return nicknames.NickNamer()
