"""Finds what responders did, and whether it helped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from afternote.findings import Claim, Role
from summarizers.sentences import Sentence, cue, trim

_LOOKAHEAD = 6
_OWN_SUBJECT = re.compile(
    r"^(?:(?:i|we|i've|we've|ive|U\d+)(?: have)? )?(?:just )?(?:tried (?=\w+ing))?", re.IGNORECASE
)


def is_action(sentence: Sentence) -> bool:
    act = cue("acts").search(sentence.text) or cue("acts_passively").search(sentence.text)
    if act is None:
        return cue("helped").search(sentence.text) is not None and len(_without_outcome(sentence).split()) > 1
    lead = sentence.text[: act.end()]
    not_done = any(cue(name).search(lead) for name in ("plans", "denies", "states_cause"))
    return not (not_done or any(map(sentence.has, ("asks", "paperwork", "long_ago"))))


def actions(sentences: Sequence[Sentence], taken: Sequence[Sentence]) -> Iterator[Claim]:
    """An action's effect is the first one reported after it and before the next action."""
    places = [place for place, sentence in enumerate(sentences) if sentence not in taken and is_action(sentence)]
    for place, following in pairwise([*places, len(sentences)]):
        action = sentences[place]
        role, witness = _effect(sentences[place : min(following, place + _LOOKAHEAD)])
        text = _OWN_SUBJECT.sub("", _without_outcome(action))
        if len(text.split()) > 1:
            yield Claim(role, tuple(sorted({action.line, witness.line})), text)


def _effect(sentences: Sequence[Sentence]) -> tuple[Role, Sentence]:
    for sentence in sentences:
        if sentence.has("asks") or (sentence is not sentences[0] and sentence.has("plans")):
            continue
        if sentence.has("did_not_help"):
            return Role.FAILED, sentence
        # In the action's own sentence, "rolled back to" and "scaled back up" are no news of recovery.
        told = (
            "".join(re.split(", | and ", sentence.text, maxsplit=1)[1:]) if sentence is sentences[0] else sentence.text
        )
        if sentence.has("helped") or is_recovery(told):
            return Role.FIX, sentence
    return Role.DID, sentences[0]


def is_recovery(text: str) -> bool:
    match = cue("recovered").search(text)
    if match is None or cue("asks").search(text) or cue("did_not_help").search(text):
        return False
    clause = re.split(r",| and ", text[: match.start()])[-1]
    return not any(cue(name).search(clause) for name in ("denies", "plans"))


def _without_outcome(sentence: Sentence) -> str:
    outcome = cue("did_not_help").search(sentence.text) or cue("helped").search(sentence.text)
    if outcome is None:
        return sentence.text
    return trim(sentence.text[: outcome.start()] if outcome.start() else sentence.text[outcome.end() :])
