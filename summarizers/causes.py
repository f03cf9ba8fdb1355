"""Finds why it happened, and what it was not."""

import re
from collections.abc import Iterator, Sequence

from afternote import data
from afternote.findings import Claim, Role
from filters.effects import is_action, is_failure, is_recovery
from filters.speech import Mood, Sentence
from summarizers.topic import Topic

_CUES = data.table("summarizers", "cues")
_HINTS = [data.compile_pattern(source) for source in _CUES["hints_at_cause"]]
_RULES_OUT = [data.compile_pattern(source) for source in _CUES["rules_out"]]
_LEAD = data.pattern("summarizers", "cues", "cause_lead")
_ASKS_FOR_CAUSE = data.pattern("summarizers", "cues", "asks_for_cause")
_DISCOVERS = data.pattern("summarizers", "cues", "discovers")
_LEANS_BACK = data.pattern("summarizers", "cues", "leans_back")
_STATED = 2.5
_SURE = 3.6
_SECOND = 2.6
_NEAR = 3
_POSSIBLE = 2.2
_WORDS = range(3, 46)
_FULL_SENTENCE = 9


def likeliest(sentences: Sequence[Sentence], topic: Topic) -> tuple[list[Sentence], list[Claim]]:
    """The passages that read most like the cause. Later beats earlier: it comes after the wrong guesses."""
    cleared = [(sentence.line, thing) for sentence in sentences if (thing := thing_ruled_out(sentence))]
    scores = [
        0
        if any(line > sentence.line and _names(sentence.text, thing) for line, thing in cleared)
        else _score(place, sentences, topic)
        for place, sentence in enumerate(sentences)
    ]
    ranked = sorted(range(len(sentences)), key=lambda place: (scores[place], place), reverse=True)
    if not ranked or scores[ranked[0]] < _POSSIBLE:
        return [], []
    best = sentences[ranked[0]]
    given_up = any(later.has("unknown") for later in sentences[ranked[0] + 1 :])
    if given_up and not best.has("states_cause"):
        return [], []
    role = Role.CAUSE if scores[ranked[0]] >= _SURE and not _is_guess(best) and not given_up else Role.SUSPECTED

    passages = [_passage(ranked[0], sentences, scores)]
    # A cause is often told in two goes: what broke, and then what broke it.
    second = next(
        (place for place in ranked[1:] if sentences[place] not in passages[0] and _adds_to(best, sentences[place])),
        None,
    )
    if second is not None and scores[second] >= _SECOND:
        passages.append([sentence for sentence in _passage(second, sentences, scores) if sentence not in passages[0]])
    claims = [
        Claim(
            role,
            tuple(sorted({part.line for part in passage})),
            _LEAD.sub("", ". ".join(part.text for part in passage)),
        )
        for passage in passages
    ]
    return [sentence for passage in passages for sentence in passage], claims


def _adds_to(best: Sentence, other: Sentence) -> bool:
    is_near = abs(other.line - best.line) <= _NEAR
    return is_near and other.is_fact and not other.has("all_is_well") and not best.has("states_cause")


def _passage(place: int, sentences: Sequence[Sentence], scores: Sequence[float]) -> list[Sentence]:
    """With the sentence before, if this one leans on it."""
    sentence, before = sentences[place], sentences[place - 1] if place else None
    if (
        before is None
        or sentence.has("states_cause")
        or not _LEANS_BACK.match(sentence.as_typed)
        or scores[place - 1] <= 0
        or not before.is_fact
    ):
        return [sentence]
    follows = before.line == sentence.line or (before.line + 1 == sentence.line and before.speaker == sentence.speaker)
    return [before, sentence] if follows and before.words + sentence.words in _WORDS else [sentence]


def ruled_out(sentences: Sequence[Sentence], cause: str) -> Iterator[Claim]:
    for sentence in sentences:
        thing = thing_ruled_out(sentence)
        # People say "it's not DNS" about things that then turn out to be DNS.
        if thing and not _names(cause, thing):
            yield Claim(Role.RULED_OUT, (sentence.line,), thing)


def thing_ruled_out(sentence: Sentence) -> str | None:
    if not sentence.is_fact:
        return None
    return next((match["thing"] for pattern in _RULES_OUT if (match := pattern.search(sentence.text))), None)


def _score(place: int, sentences: Sequence[Sentence], topic: Topic) -> float:
    sentence = sentences[place]
    vetoed = any(map(sentence.has, ("asks", "unknown", "paperwork", "ticket", "dismisses")))
    if vetoed or is_failure(sentence) or thing_ruled_out(sentence) or sentence.words not in _WORDS:
        return 0
    # A sentence that opens with "because" answers a question, which may have been about anything.
    stated = sentence.has("states_cause") and not sentence.text.lower().startswith("because")
    message = " ".join(
        other.as_typed for other in sentences[max(0, place - 2) : place + 1] if other.line == sentence.line
    )
    signs = {
        _STATED: stated,
        1.0: _DISCOVERS.search(message) is not None,
        0.7: any(_ASKS_FOR_CAUSE.search(before.text) for before in sentences[max(0, place - 2) : place]),
        0.5: sentence.words >= _FULL_SENTENCE,
        0.4: place > len(sentences) / 3,
    }
    doubts = [1.5 * _is_guess(sentence), 2.5 * (is_action(sentence) or sentence.clauses[0].mood is Mood.PLAN)]
    if not stated:
        doubts += [1.5 * (sentence.line == sentences[0].line), sentence.has("all_is_well"), 2 * is_recovery(sentence)]
    hints = sum(bool(hint.search(sentence.as_typed)) for hint in _HINTS)
    return sum(weight for weight, seen in signs.items() if seen) + 0.8 * hints + topic.weight(sentence) - sum(doubts)


def _is_guess(sentence: Sentence) -> bool:
    return any(clause.mood is Mood.GUESS for clause in sentence.clauses)


def _names(text: str, thing: str) -> bool:
    wanted = set(re.findall(r"\w+", thing.lower())) - {"a", "an", "the"}
    return wanted <= set(re.findall(r"\w+", text.lower()))
