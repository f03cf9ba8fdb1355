"""Cuts a transcript into the sentences that the extractive summarizer chooses from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from afternote import data
from afternote.transcript import LINE_BREAK, Transcript

_PASTE = re.compile(r"```.*?(?:```|$)")
_WRAPPED = re.compile(rf"(?<![.!?:]){LINE_BREAK}(?=[a-z])")
# A full stop ends a sentence unless it is inside backticks or follows an abbreviation.
_SENTENCE = re.compile(r"(?:`[^`⏎]*`|\b(?:e\.g|i\.e|vs|approx)\.|[.!?]+(?=[^\s.!?])|[^.!?⏎])+[.!?]*")


@cache
def cue(name: str) -> re.Pattern[str]:
    return data.pattern("summarizers", "cues", name)


@dataclass(frozen=True, slots=True)
class Sentence:
    line: int
    speaker: str
    as_typed: str
    text: str
    """Without the filler around it."""

    def has(self, name: str) -> bool:
        return cue(name).search(self.text) is not None

    @property
    def words(self) -> int:
        return len(self.text.split())


def sentences(transcript: Transcript) -> Iterator[Sentence]:
    for line in transcript.lines[1:]:
        prose = _WRAPPED.sub(" ", _PASTE.sub(LINE_BREAK, line.text))
        for match in _SENTENCE.finditer(prose):
            typed = match[0].strip()
            if text := trim(typed):
                yield Sentence(line.number, line.speaker, typed, text)


def trim(text: str) -> str:
    return cue("filler").sub("", text.strip())
