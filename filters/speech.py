"""Cuts messages into sentences and clauses, and tells facts from questions, plans and guesses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property

from afternote import data
from afternote.transcript import LINE_BREAK, Line
from filters.english import without_emoji
from filters.terms import Term, is_denial, terms

_PASTE = re.compile(r"```(.*?)(?:```|$)")
_WRAPPED = re.compile(rf"(?<![.!?:]){LINE_BREAK}(?=[a-z])")
# A full stop ends a sentence unless it is inside backticks or follows an abbreviation.
_SENTENCE = re.compile(r"(?:`[^`⏎]{0,400}`|\b(?:e\.g|i\.e|vs|approx)\.|[.!?]{1,9}(?=[^\s.!?])|[^.!?⏎])+[.!?]*")
_CLAUSE_BREAK = re.compile(
    r"(`[^`]{0,400}`)|[,;:.] | [-–—] | \+ (?=[a-z]+ed\b)|[()]"
    r"| (?=(?:and|but|so|because|which|while|though|although|after|once|then|when|until|since) )"
)
_TRAILING_WORDS = 5


class Mood(Enum):
    FACT = auto()
    QUESTION = auto()
    PLAN = auto()
    GUESS = auto()
    INSTRUCTION = auto()


@cache
def cue(name: str) -> re.Pattern[str]:
    return data.pattern("filters", "speech", name)


@dataclass(frozen=True)
class Clause:
    text: str
    mood: Mood

    @cached_property
    def terms(self) -> list[Term]:
        return terms(self.text)

    @cached_property
    def is_denial(self) -> bool:
        return is_denial(self.text)


@dataclass(frozen=True)
class Sentence:
    line: int
    speaker: str
    as_typed: str
    text: str
    """Without the filler around it."""
    is_paste: bool = False
    instructs: bool = False

    def has(self, name: str) -> bool:
        return cue(name).search(self.text) is not None

    @property
    def words(self) -> int:
        return len(self.text.split())

    @cached_property
    def clauses(self) -> list[Clause]:
        """A hedge colours its own clause and what follows; one that trails alone colours what came before."""
        parts = split_clauses(self.text)
        if self.is_paste or self.instructs:
            return [Clause(part, Mood.INSTRUCTION if self.instructs else Mood.FACT) for part in parts]
        clauses, mood = [], Mood.FACT
        for part in parts:
            mood = _mood(part) or (Mood.FACT if part.startswith(("but ", "because ", "since ")) else mood)
            clauses.append(Clause(part, mood))
        if clauses and clauses[-1].mood is Mood.GUESS and len(parts[-1].split()) <= _TRAILING_WORDS:
            return [Clause(clause.text, Mood.GUESS) for clause in clauses]
        return clauses

    @cached_property
    def is_fact(self) -> bool:
        return all(clause.mood is Mood.FACT for clause in self.clauses)


def sentences(lines: Iterable[Line]) -> Iterator[Sentence]:
    for line in lines:
        instructs = cue("instructs").search(line.text) is not None
        for place, piece in enumerate(_PASTE.split(line.text)):
            is_paste = place % 2 == 1
            for typed in piece.split(LINE_BREAK) if is_paste else _SENTENCE.findall(_WRAPPED.sub(" ", piece)):
                if typed.strip():
                    yield Sentence(line.number, line.speaker, typed.strip(), trim(typed), is_paste, instructs)


def split_clauses(text: str) -> list[str]:
    marked = _CLAUSE_BREAK.sub(lambda match: match[1] or "\n", text)
    return [part.strip() for part in marked.split("\n") if part.strip()]


def trim(text: str) -> str:
    return cue("filler").sub("", without_emoji(text).strip())


def _mood(clause: str) -> Mood | None:
    bare = trim(re.sub(r"`[^`]*`", "`…`", clause))
    moods = {Mood.QUESTION: "asks", Mood.GUESS: "guesses", Mood.PLAN: "plans"}
    return next((mood for mood, name in moods.items() if cue(name).search(bare)), None)
