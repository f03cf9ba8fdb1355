"""Picks the passages that tell why it happened, and labels each no higher than it has earned."""

from collections.abc import Sequence
from dataclasses import dataclass

from afternote.findings import MAX_CITATIONS, Claim, Role
from filters.speech import Mood, Sentence
from summarizers.cues import sign
from summarizers.topic import Topic

_SURE = 0.7
_LIKELY = 0.5
_POSSIBLE = 0.2
_WORTH_ADDING = 0.12
_WORTH_ADDING_TO_A_CAUSE = 0.18
_WORTH_JOINING = 0.08
_ON_TOPIC = 0.7
_APART = 0.5
_NEAR = 4
_WHOLE_WORDS = 18
_SOME_JARGON = 0.25
_MOST_PASSAGES = 3
_PASSAGE_WORDS = 40
_PASSAGE_CHARACTERS = 320
_ALL_WORDS = 56


@dataclass(frozen=True)
class Passage:
    sentences: tuple[Sentence, ...]
    role: Role

    @property
    def claim(self) -> Claim:
        text = ". ".join(sentence.text for sentence in self.sentences)
        at = tuple(sorted({sentence.line for sentence in self.sentences}))
        return Claim(self.role, at, sign("cause_lead").sub("", text))


def likeliest(said: Sequence[Sentence], chances: Sequence[float], topic: Topic, *, alone: bool) -> list[Passage]:
    """The best first. A cause is often told in several goes: what broke, and later what broke it.

    `alone` says that nothing was done, so that a faint suspicion would be all there is to the note.
    """
    telling = [
        place
        for place, sentence in enumerate(said)
        if topic.technical(sentence) >= _SOME_JARGON
        or sign("fault").search(sentence.text)
        or sign("names_cause").search(sentence.text)
    ]
    ranked = sorted(telling, key=lambda place: (chances[place], place), reverse=True)
    if not ranked or chances[ranked[0]] < (
        _LIKELY if alone and not sign("fault").search(said[ranked[0]].text) else _POSSIBLE
    ):
        return []
    best = said[ranked[0]]
    is_named = sign("names_cause").search(best.text) is not None
    given_up = any(later.has("unknown") for later in said[ranked[0] + 1 :] if sign("gives_up").search(later.text))
    if given_up and chances[ranked[0]] < _LIKELY:
        return []
    is_tied = topic.central(best) + topic.in_title(best) > 0
    is_stated = best.has("states_cause") and chances[ranked[0]] >= _LIKELY and (is_named or topic.in_title(best) > 0)
    is_sure = (is_stated or (is_tied and chances[ranked[0]] >= _SURE)) and not given_up
    is_sure = is_sure and topic.relevance(best) >= _ON_TOPIC
    is_sure = is_sure and not _is_guess(best)
    # Beside a cause that is given in so many words, more would only be noise.
    least = _SURE if is_sure and best.has("states_cause") else _WORTH_ADDING_TO_A_CAUSE if is_sure else _WORTH_ADDING
    about_best = topic.index([best])
    merits = {
        place: chances[place] * (1 if _is_near(said[place], best) else _APART + topic.shared(said[place], about_best))
        for place in ranked[1:]
    }

    passages: list[Passage] = []
    taken: set[int] = set()
    for place in [ranked[0], *sorted((place for place in merits if merits[place] >= least), key=lambda p: -merits[p])]:
        room = _ALL_WORDS - sum(said[other].words for other in taken)
        is_told = taken and (place in taken or _says_nothing_new(said[place], [said[other] for other in taken], topic))
        if is_told or said[place].words > room or len(passages) == _MOST_PASSAGES:
            continue
        places = _around(place, said, chances, taken, min(room, _PASSAGE_WORDS))
        is_cause = (
            is_sure
            and (not taken or chances[place] >= _SURE)
            and _is_near(said[place], best)
            and not _is_guess(said[place])
        )
        passages.append(Passage(tuple(said[other] for other in places), Role.CAUSE if is_cause else Role.SUSPECTED))
        taken.update(places)
    return passages


def _is_near(sentence: Sentence, other: Sentence) -> bool:
    return abs(sentence.line - other.line) <= _NEAR


def _around(place: int, said: Sequence[Sentence], chances: Sequence[float], taken: set[int], room: int) -> range:
    """The sentence, with the neighbours that belong to the same explanation."""
    span = range(place, place + 1)
    is_whole = said[place].has("states_cause") or (said[place].words >= _WHOLE_WORDS and chances[place] >= _SURE)
    if is_whole and not sign("leans_back").match(said[place].text):
        return span
    for _ in range(MAX_CITATIONS - 1):
        wider = [
            (chances[new], range(min(new, span.start), max(new + 1, span.stop)))
            for new, edge in ((span.start - 1, span.start), (span.stop, span.stop - 1))
            if 0 <= new < len(said)
            and new not in taken
            and _belongs(said[new], said[edge], chances[new], comes_first=new < edge)
        ]
        fitting = [option for option in wider if _fits(said[option[1].start : option[1].stop], room)]
        if not fitting:
            break
        span = max(fitting, key=lambda option: option[0])[1]
    return span


def _belongs(new: Sentence, edge: Sentence, chance: float, *, comes_first: bool) -> bool:
    if not new.is_fact or abs(new.line - edge.line) > 1:
        return False
    leans = sign("leans_back").match((edge if comes_first else new).as_typed) is not None
    if new.line == edge.line:
        return chance >= _WORTH_JOINING or (chance > 0 and leans and comes_first)
    if new.speaker == edge.speaker:
        return chance >= (_WORTH_JOINING if leans and comes_first else _POSSIBLE)
    return leans and chance >= _POSSIBLE and not new.has("all_is_well")


def _fits(told: Sequence[Sentence], room: int) -> bool:
    return sum(part.words for part in told) <= room and sum(len(part.text) for part in told) <= _PASSAGE_CHARACTERS


def _says_nothing_new(sentence: Sentence, told: Sequence[Sentence], topic: Topic) -> bool:
    known = {word for other in told for word in topic.words(other)}
    words = topic.words(sentence)
    return sum(weight for word, weight in words.items() if word not in known) <= sum(words.values()) / 2


def _is_guess(sentence: Sentence) -> bool:
    return any(clause.mood is Mood.GUESS for clause in sentence.clauses)
