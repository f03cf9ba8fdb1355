"""Words as the checks compare them: by stem, by meaning, and by whether they are negated."""

import re
import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import snowballstemmer

from afternote import data
from filters.english import PLACEHOLDER, UNSPACED, fold

_TABLE = data.table("filters", "terms")
_FUNCTION = data.words("filters", "terms", "function")
NEGATORS = data.words("filters", "terms", "negators")
_FOREIGN = data.words("filters", "terms", "foreign")
_IRREGULAR = dict(pair.split(":") for pair in _TABLE["irregular"].split())

_TOKEN = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?|\d+(?:[.,]\d+)*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_BRAND = re.compile(r"\b[A-Z][a-z]{2}[A-Z][a-z]{2,3}\b")
_ADVERB = re.compile(r"(?:ed|ing|ful|al|ous|ent|ive|te)ly$")
_AGAIN = re.compile(r"\b(re)-(?=[a-z])", re.IGNORECASE)
_UNDONE = re.compile(r"un(?!link|do|less|der|til|it|iq|pause|block|lock|install|mount)(\w{4,})(?:ed|able)$")
_SHARED_START = 4
_NEGATED_WORDS = 3

_stemmer, _stemmer_in_use = snowballstemmer.stemmer("english"), threading.Lock()


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    with _stemmer_in_use:
        return "_".join(_stemmer.stemWord(_IRREGULAR.get(part, part)) for part in word.split("_"))


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def _meanings() -> dict[str, set[str]]:
    meanings = defaultdict(set)
    for number, group in enumerate(_TABLE["synonyms"]):
        for member in stems(group):
            meanings[member].add(f"#{number}")
    return dict(meanings)


_STOCK = stems(_TABLE["stock"])
_MEANINGS = _meanings()


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    stems: frozenset[str]
    """Its own, and that of the phrase which it starts."""
    meanings: frozenset[str]
    is_content: bool
    negated: bool

    @property
    def is_stock(self) -> bool:
        return self.is_in(_STOCK) or _ADVERB.search(self.word) is not None

    @property
    def is_past(self) -> bool:
        return self.word.endswith("ed") or self.word in _IRREGULAR

    def is_in(self, group: frozenset[str]) -> bool:
        return not group.isdisjoint(self.stems)

    def is_form_of(self, other: "Term") -> bool:
        """The same stem, or a shortening such as "cert" or "rabbit"."""
        if not self.stems.isdisjoint(other.stems):
            return True
        short, long = sorted((stem(self.word), stem(other.word)), key=len)
        is_word = short.isalpha() and other.is_content and self.is_content
        # One letter more makes "block" of "lock", and no compound.
        is_part = long.startswith(short[:6]) or long[2:].endswith(short)
        return is_word and len(short) >= _SHARED_START and is_part

    def means(self, other: "Term") -> bool:
        return not self.meanings.isdisjoint(other.meanings) or self.is_form_of(other)


def tokens(clause: str) -> list[Term]:
    """Every word, negators too. Only a word such as "unpatched" comes negated."""
    words = _words(clause)
    found = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        undone, phrase = _UNDONE.match(word), stem(f"{word}_{following}")
        forms = frozenset({stem(word), phrase, *([stem(word[2:])] if undone else [])})
        meanings = frozenset().union(*(_MEANINGS.get(form, ()) for form in forms))
        is_content = (word not in _FUNCTION and (len(word) > 1 or word.isdecimal())) or phrase in _MEANINGS
        found.append(Term(word, forms, meanings, is_content, negated=bool(undone)))
    return found


def terms(clause: str) -> list[Term]:
    found, reach = [], 0
    for term in tokens(clause):
        if term.word in NEGATORS:
            reach = _NEGATED_WORDS
            continue
        found.append(replace(term, negated=not term.negated) if reach else term)
        reach -= bool(reach and term.is_content)
    return found


def is_denial(clause: str) -> bool:
    return not NEGATORS.isdisjoint(_words(clause))


def is_english(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", PLACEHOLDER.sub("", re.sub(r"`+[^`]*`+", "", text)).lower())
    foreign = sum(
        len(word) // 2 if UNSPACED.search(word) else word in _FOREIGN or not fold(word).isascii() for word in words
    )
    return foreign <= max(1, sum(word in _FUNCTION or word in NEGATORS for word in words) / 2)


def _words(text: str) -> list[str]:
    text = _CAMEL_HUMP.sub(" ", _AGAIN.sub(r"\1", _BRAND.sub(lambda name: name[0].lower(), PLACEHOLDER.sub(" ", text))))
    # Where no spaces mark the words, pairs of letters stand in for them.
    text = UNSPACED.sub(lambda run: " " + " ".join(run[0][at : at + 2] for at in range(len(run[0]) - 1)) + " ", text)
    tokens = (re.sub(r"'(?:s|ll|d|re|m|ve)$|[',]", "", fold(token)) for token in _TOKEN.findall(text))
    return [token for token in tokens if token]
