"""Tells talk about the incident from talk about lunch."""

import re
from collections import defaultdict
from collections.abc import Sequence

from afternote import data
from filters.effects import is_action
from filters.english import is_common
from filters.evidence import terms_of
from filters.names import PLAIN
from filters.speech import Sentence
from filters.terms import Term, stem, terms

_JARGON = frozenset(map(stem, PLAIN | data.words("summarizers", "cues", "jargon")))
_IDENTIFIER = re.compile(r"`|\d|\w[_./]\w")
_MOST = 3


class Topic:
    def __init__(self, title: str, said: Sequence[Sentence]) -> None:
        self._title = {stem(term.word) for term in terms(title)}
        # People mend, paste and file tickets about what matters.
        self._telling: dict[str, set[int]] = defaultdict(set)
        for sentence in said:
            if sentence.is_paste or sentence.has("ticket") or is_action(sentence):
                for term in _specific(sentence):
                    self._telling[stem(term.word)].add(sentence.line)

    def weight(self, sentence: Sentence) -> float:
        """From -1.5, for small talk, to 1.8."""
        words = {term.word for term in _specific(sentence)}
        echoed = sum(bool(self._telling.get(stem(word), set()) - {sentence.line}) for word in words)
        technical = sum(stem(word) in _JARGON or stem(word) in self._title or not is_common(word) for word in words)
        technical += _IDENTIFIER.search(sentence.text) is not None
        if not echoed and not technical:
            return -1.5
        return 0.35 * min(echoed, _MOST) + 0.25 * min(technical, _MOST)


def _specific(sentence: Sentence) -> list[Term]:
    return [
        term for term in terms_of([sentence]) if term.is_content and (not term.is_stock or stem(term.word) in _JARGON)
    ]
