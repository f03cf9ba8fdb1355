"""Finds what a claim may not paraphrase: commands, versions, numbers, hosts, services and tickets."""

import re
from collections.abc import Iterator
from operator import ne

from afternote import data

_SYSTEM_PARTS = data.words("filters", "literals", "system_parts")
_ABBREVIATIONS = data.words("filters", "literals", "abbreviations")
_SPELT_OUT: dict[str, str] = data.table("filters", "literals")["numbers"]

_ENGLISH_COMPOUND = re.compile(
    r"^(?:per|non|post|pre|re|cross|multi|single|in|on|off)-|-(?:side|wide|level|only|based|\w+ed|\w+ing)$"
)
_AGENT = data.pattern("filters", "literals", "agent")
_CODE = re.compile(r"`([^`]+)`")
_TOKEN = re.compile(r"[A-Za-z0-9]+(?:(?:[._-]+|,(?=\d{3}\b))[A-Za-z0-9]+)*")
_COMPOUND = re.compile(r"(?<![a-z0-9])[a-z][a-z0-9]*+(?:[/-][a-z0-9]++)++")
_MARKS = re.compile(r"([/-])")
_NUMBER = re.compile(r"(?<![\d.])\d+(?:,\d{3}\b)*(?:\.\d+)*")
_QUANTITY = re.compile(r"v?\d[\d,.]*[a-z]{0,8}(?:-(?:to-)?\d[\d,.]*[a-z]{0,8})?(?:-[a-z]+)*")


def unsupported(claim: str, evidence: str) -> Iterator[str]:
    """The claim's literals that the evidence does not hold."""
    evidence = _plain(evidence)
    numbers = _numbers(evidence) | {_SPELT_OUT[word] for word in re.findall(r"\w+", evidence) if word in _SPELT_OUT}
    for code in _CODE.findall(claim):
        if not _holds(evidence, _plain(code)):
            yield code
    for token in _TOKEN.findall(_CODE.sub(" ", claim)):
        word = token.lower()
        if _QUANTITY.fullmatch(word) and not re.fullmatch(r"[0-9a-f]{7,}|\dxx", word):
            # "4s" may stand for "4 seconds", and "v2.31" for "2.31".
            if not _numbers(word) <= numbers:
                yield token
        elif _is_identifier(token) and not _holds(evidence, word) and not _holds(evidence, word.replace("-", " ")):
            yield token
    yield from _near_misses(_plain(claim), evidence)


def _near_misses(claim: str, evidence: str) -> Iterator[str]:
    """As script-src is for frame-src: one part of a name swapped for a word that the evidence lacks."""
    words = set(re.findall(r"[a-z0-9]+", evidence))
    known = [_MARKS.split(name) for name in set(_COMPOUND.findall(evidence))]
    for name in _COMPOUND.findall(claim):
        parts = _MARKS.split(name)
        new = [part for part in parts if part.isalpha() and not any(word.startswith(part[:4]) for word in words)]
        has_sibling = any(len(other) == len(parts) and sum(map(ne, parts, other)) == 1 for other in known)
        if new and has_sibling and not _ENGLISH_COMPOUND.search(name):
            yield name


def _is_identifier(token: str) -> bool:
    word = token.lower()
    names_a_system = (
        "-" in word and not _ENGLISH_COMPOUND.search(word) and not _SYSTEM_PARTS.isdisjoint(word.split("-"))
    )
    names_a_system = names_a_system or _AGENT.fullmatch(word) is not None
    has_marks = re.search(r"[\d._]", word) and word not in _ABBREVIATIONS
    return bool(has_marks or names_a_system or re.search(r"[a-z]{2}[A-Z][a-z]", token))


def _holds(evidence: str, literal: str) -> bool:
    """Whole, so that OPS-118 is not found in OPS-1182, nor v2.3 in v2.3.1."""
    return re.search(rf"(?<![a-z0-9]){re.escape(literal)}(?:(?<=[a-z]\d)s)?(?![a-z0-9]|\.\d)", evidence) is not None


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in _NUMBER.findall(text)}


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("`", " ").translate(str.maketrans("‹›‘’“”", "<>''\"\"")).split())
