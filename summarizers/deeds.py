"""Finds what people did, and picks the deeds that most likely ended the incident."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from afternote import data
from afternote.findings import Claim, Role
from filters.effects import Effect, effect, is_action, is_failure, is_recovery, is_remedy, without_effect
from filters.speech import Mood, Sentence
from filters.terms import Term, is_denial, stem, terms
from summarizers.cues import sign
from summarizers.topic import Index, Topic

_ROLES = {Effect.HELPED: Role.FIX, Effect.FAILED: Role.FAILED, Effect.UNTOLD: Role.DID}
_CHANGE_NOTHING = frozenset(map(stem, data.words("summarizers", "cues", "change_nothing")))
_CURES = frozenset(map(stem, data.words("summarizers", "cues", "cures")))
_MOST = {Role.FAILED: 2, Role.FIX: 2, Role.DID: 3}
_OFF_TOPIC = 0.45
_ON_TOPIC = 0.7
_TIED = 0.35
_REACH = 30
"""Sentences in which to look for an effect."""
_MESSAGES_TO_RECOVER = 15
_REACH_OF_A_PROMISE = 8
_WORTH_TELLING = 1.2
_BEHIND_THE_BEST = 1.6
_OPENING_WORDS = 4


@dataclass(frozen=True)
class Deed:
    sentence: Sentence
    text: str
    effect: Effect
    at: tuple[int, ...]
    nearness_of_recovery: float
    """From 0 to 1, whatever else was done in between."""


def find(said: Sequence[Sentence], topic: Topic) -> list[Deed]:
    said = [sentence for sentence in said if topic.relevance(sentence) >= _OFF_TOPIC or _is_a_cure(sentence)]
    told = {sentence: (sentence, text) for sentence in said if (text := _told(sentence))}
    told = dict(_kept_promises(said)) | told
    deeds = []
    for place, sentence in enumerate(said):
        # What is told of the first message's subject, as in "origin is pinned", is the symptom.
        if sentence in told and not (place == 0 and sign("passive").match(sentence.text)):
            done, text = told[sentence]
            after = [other for other in said[place + 1 : place + _REACH] if other is not done]
            outcome, witness = effect([sentence, *after], acts=told.__contains__)
            at = tuple(sorted({sentence.line, done.line, witness.line}))
            good_news = next((other for other in after if other not in told and is_recovery(other)), None)
            nearness = max(0, 1 - (good_news.line - sentence.line) / _MESSAGES_TO_RECOVER) if good_news else 0
            deeds.append(Deed(sentence, text, outcome, at, nearness))
    return deeds


def claims(deeds: Sequence[Deed], causes: Sequence[Sentence], topic: Topic) -> Iterator[Claim]:
    """The likeliest of each role first."""
    blamed = topic.index(causes)
    deeds = [deed for deed in deeds if deed.sentence not in causes]
    worth = {
        deed: _worth(deed, topic) + 1.5 * topic.shared(deed.sentence, blamed) + 0.5 * (place + 1) / len(deeds)
        for place, deed in enumerate(deeds)
    }
    deeds = [deed for deed in deeds if worth[deed] >= _WORTH_TELLING]
    hopeful = [deed for deed in deeds if deed.effect is not Effect.FAILED]
    best = max((worth[deed] for deed in hopeful), default=0)
    fixes = {deed for deed in hopeful if worth[deed] > best - 1 and _could_be_the_fix(deed, blamed, topic)}
    last = max((deed.at[0] for deed in fixes), default=0)
    chosen: list[Deed] = []
    for deed in sorted(
        deeds, key=lambda deed: (deed in fixes or deed.effect is Effect.FAILED, worth[deed]), reverse=True
    ):
        # If people went on mending after one thing seemed to help, only the last can be called the fix.
        is_fix = deed in fixes and deed.at[-1] >= last
        shown = deed if is_fix or deed.effect is Effect.FAILED else replace(deed, effect=Effect.UNTOLD)
        role = _ROLES[shown.effect]
        has_room = sum(other.effect is shown.effect for other in chosen) < _MOST[role]
        matters = role is not Role.DID or worth[deed] > best - _BEHIND_THE_BEST
        if has_room and matters and not any(_repeats(deed, other, topic) for other in chosen):
            chosen.append(shown)
            yield Claim(role, deed.at, deed.text)


def _could_be_the_fix(deed: Deed, blamed: Index, topic: Topic) -> bool:
    """In a busy channel, good news follows all sorts of deeds."""
    sentence = deed.sentence
    is_tied = topic.shared(sentence, blamed) + topic.in_title(sentence) >= _TIED or "`" in sentence.text
    is_beside_the_point = sign("only_watches").search(deed.text) and not sentence.has("changes_something")
    return (
        deed.effect is Effect.HELPED
        and topic.relevance(sentence) >= _ON_TOPIC
        and (is_tied or _is_a_cure(sentence) or sentence.has("helped"))
        and not is_beside_the_point
    )


def _is_a_cure(sentence: Sentence) -> bool:
    verbs = [stem(word.removeprefix("re-")) for word in sentence.text.lower().split()[:_OPENING_WORDS]]
    return not _CURES.isdisjoint(verbs) or sentence.has("changes_something")


def _worth(deed: Deed, topic: Topic) -> float:
    sentence = deed.sentence
    return (
        0.6 * is_action(sentence)
        + 0.6 * _is_a_cure(sentence)
        + {Effect.HELPED: 0.4, Effect.FAILED: 0.8, Effect.UNTOLD: 0}[deed.effect]
        + 0.8 * deed.nearness_of_recovery
        + 0.8 * max(topic.central(sentence), topic.in_title(sentence))
        + 0.5 * topic.technical(sentence)
        + 3 * (topic.relevance(sentence) - _ON_TOPIC)
        - 1.5 * bool(sign("aside").search(sentence.as_typed))
        - 1.0 * bool(sign("small_talk").search(sentence.text))
        - 1.0 * bool(sign("only_watches").search(sentence.text))
    )


def _repeats(deed: Deed, other: Deed, topic: Topic) -> bool:
    """An attempt is often told twice: as it starts, and when it is over."""
    verb, other_verb = _verb(deed), _verb(other)
    if verb is None or other_verb is None or not verb.means(other_verb):
        return False
    ours, theirs = (topic.words(told.sentence).keys() - verb.stems - other_verb.stems for told in (deed, other))
    is_its_command = deed.text.startswith("`") and abs(deed.sentence.line - other.sentence.line) <= 1
    return is_its_command or len(ours & theirs) * 2 >= len(ours)


def _verb(deed: Deed) -> Term | None:
    content = [term for term in terms(deed.text) if term.is_content]
    return next((term for term in content if stem(term.word) in _CURES), content[0] if content else None)


def _told(sentence: Sentence) -> str | None:
    """The deed in the sentence's own words, if it tells one."""
    if sentence.is_paste:
        return f"`{sentence.text.lstrip('$# ')}`" if sign("command").match(sentence.text) else None
    if sentence.has("ticket") and sentence.has("plans"):
        return None
    if not is_action(sentence) and not _has_the_shape_of_a_deed(sentence):
        second = sign("second_deed").match(sentence.text)
        if second is None or not sentence.is_fact or sentence.has("long_ago"):
            return None
        sentence = replace(sentence, text=second["deed"])
        if not is_action(sentence):
            return None
    text = sign("action_lead").sub("", without_effect(sentence))
    is_whole = " " in text or sign("whole_deed").fullmatch(text)
    return text if is_whole and not sign("no_deed").search(sentence.text) else None


def _has_the_shape_of_a_deed(sentence: Sentence) -> bool:
    """No list holds every verb. Those that change nothing are far fewer, so any other will do."""
    if not sentence.clauses or sentence.clauses[0].mood is not Mood.FACT or is_denial(sentence.clauses[0].text):
        return False
    if any(map(sentence.has, ("asks", "paperwork", "long_ago", "ticket"))):
        return False
    if match := sign("any_deed").match(sentence.text):
        is_news = match["verb"].endswith("ing") and is_recovery(sentence)
        return not is_news and stem(match["verb"].lower()) not in _CHANGE_NOTHING
    if match := sign("deed_as_noun").search(sentence.text):
        return stem((match["noun"] or match["verb"]).lower()) in _CURES
    return sign("command").match(sentence.text) is not None


def _kept_promises(said: Sequence[Sentence]) -> Iterator[tuple[Sentence, tuple[Sentence, str]]]:
    """As in "I'll restart it", and a little later "done"."""
    for place, done in enumerate(said):
        if sign("done").match(done.text) and not is_failure(done):
            for before in reversed(said[max(0, place - _REACH_OF_A_PROMISE) : place]):
                if before.speaker == done.speaker and is_action(before):
                    break
                promise = sign("promise").search(before.text)
                if promise and before.speaker == done.speaker and is_remedy(promise["verb"].lower()):
                    if not before.has("paperwork"):
                        yield before, (done, before.text[promise.start("verb") :])
                    break
