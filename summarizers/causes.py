"""Finds why it happened, and what it was not."""

import re
from collections.abc import Iterator, Sequence

from afternote import data
from afternote.findings import Claim, Role
from summarizers.actions import is_action, is_recovery
from summarizers.sentences import Sentence, cue

_CUES = data.table("summarizers", "cues")
_HINTS = [data.compile_pattern(source) for source in _CUES["hints_at_cause"]]
_RULES_OUT = [data.compile_pattern(source) for source in _CUES["rules_out"]]
_STATED = 3
_SURE = 3
_POSSIBLE = 2
_FEWEST_WORDS = 3
_FULL_SENTENCE = 9
_MOST_WORDS = 45


def likeliest(sentences: Sequence[Sentence]) -> tuple[Sentence, Claim] | None:
    """Later beats earlier: the cause comes after the wrong guesses."""
    scored = [(_score(place, sentences), place) for place in range(len(sentences))]
    score, place = max(scored, default=(0, 0))
    if score < _POSSIBLE:
        return None
    sentence = sentences[place]
    given_up = any(later.has("unknown") for later in sentences[place + 1 :])
    if given_up and not sentence.has("states_cause"):
        return None
    role = Role.CAUSE if score >= _SURE and not sentence.has("hedges") and not given_up else Role.SUSPECTED
    return sentence, Claim(role, (sentence.line,), cue("cause_lead").sub("", sentence.text))


def ruled_out(sentences: Sequence[Sentence], cause: str) -> Iterator[Claim]:
    for sentence in sentences:
        thing = _thing_ruled_out(sentence)
        # People say "it's not DNS" about things that then turn out to be DNS.
        if thing and not _names(cause, thing):
            yield Claim(Role.RULED_OUT, (sentence.line,), thing)


def _score(place: int, sentences: Sequence[Sentence]) -> float:
    sentence = sentences[place]
    vetoed = any(sentence.has(name) for name in ("asks", "unknown", "did_not_help", "paperwork", "ticket"))
    if vetoed or _thing_ruled_out(sentence) or not _FEWEST_WORDS <= sentence.words <= _MOST_WORDS:
        return 0
    later = filter(None, map(_thing_ruled_out, sentences[place + 1 :]))
    if any(_names(sentence.text, thing) for thing in later):
        return 0
    score = _STATED * sentence.has("states_cause") + sum(bool(hint.search(sentence.as_typed)) for hint in _HINTS)
    answers = any(cue("asks_for_cause").search(before.text) for before in sentences[max(0, place - 2) : place])
    signs = [sentence.words >= _FULL_SENTENCE, answers]
    doubts = [sentence.has("hedges")]
    if not sentence.has("states_cause"):
        doubts += [place == 0, sentence.has("all_is_well"), is_recovery(sentence.text)]
    return score + 0.6 * sum(signs) - sum(doubts) - 2 * (is_action(sentence) or _is_plan(sentence))


def _is_plan(sentence: Sentence) -> bool:
    return cue("plans").search(" ".join(sentence.text.split()[:3])) is not None and not sentence.has("hedges")


def _thing_ruled_out(sentence: Sentence) -> str | None:
    if sentence.has("asks") or sentence.has("hedges"):
        return None
    return next((match["thing"] for pattern in _RULES_OUT if (match := pattern.search(sentence.text))), None)


def _names(text: str, thing: str) -> bool:
    wanted = set(re.findall(r"\w+", thing.lower())) - {"a", "an", "the"}
    return wanted <= set(re.findall(r"\w+", text.lower()))
