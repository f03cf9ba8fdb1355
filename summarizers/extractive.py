"""A summarizer with no model and no network: it picks responders' own sentences by their wording."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from afternote import data
from afternote.findings import Claim, Findings, Kind, Role, Verdict
from afternote.transcript import Transcript
from afternote.usage import Usage
from filters.effects import Effect, effect, is_action, is_failure, is_recovery, without_effect
from filters.speech import Sentence, cue, sentences
from filters.terms import is_denial, terms
from summarizers import causes
from summarizers.base import Answer, version_of
from summarizers.topic import Topic

_CUES = data.table("summarizers", "cues")
_SIGNS = {name: data.compile_pattern(source) for name, source in _CUES.items() if isinstance(source, str)}
_ROLES = {Effect.HELPED: Role.FIX, Effect.FAILED: Role.FAILED, Effect.UNTOLD: Role.DID}
_KINDS = {Kind(name): data.compile_pattern(source) for name, source in _CUES["kinds"].items()}
_OPENING_SENTENCES = 4
_FEWEST_WORDS = 4
_MOST_OF_A_ROLE = 2


class ExtractiveSummarizer:
    name = "extractive"
    version = version_of(json.dumps([_CUES, data.table("filters", "speech")]))
    instructions = ""

    def highest_cost(self, transcript: Transcript) -> Decimal:  # noqa: ARG002
        return Decimal(0)

    def budgeted_cost(self, usage: Usage) -> Decimal:  # noqa: ARG002
        return Decimal(0)

    def summarize(self, transcript: Transcript) -> Answer:
        everything = [
            sentence for sentence in sentences(transcript.lines[1:]) if sentence.text and not sentence.instructs
        ]
        said = [sentence for sentence in everything if not sentence.is_paste]
        topic = Topic(transcript.lines[0].text, everything)
        taken, cause = causes.likeliest(said, topic)
        cause_text = cause[0].text if cause else ""
        done = list(_actions(said, taken, topic))
        rest = [sentence for sentence in said if sentence not in taken and not is_action(sentence)]
        claims = [
            _symptom([sentence for sentence in said[:_OPENING_SENTENCES] if sentence in rest], transcript),
            *cause,
            *list(causes.ruled_out(said, cause_text))[:_MOST_OF_A_ROLE],
            *_latest(done),
            *_state(rest, done),
            *list(_to_do(rest))[-_MOST_OF_A_ROLE:],
        ]
        kind = next((kind for kind, sign in _KINDS.items() if sign.search(cause_text)), Kind.OTHER)
        return Answer(Findings(tuple(claims), kind if cause else Kind.UNKNOWN, _verdict(said, claims)), Usage())


def _symptom(opening: Sequence[Sentence], transcript: Transcript) -> Claim:
    for sentence in opening:
        is_told = _SIGNS["symptom"].search(sentence.text) and sentence.words >= _FEWEST_WORDS
        if (
            is_told
            and sentence.is_fact
            and not _SIGNS["reassures"].search(sentence.text.partition(",")[0])
            and not causes.thing_ruled_out(sentence)
        ):
            return Claim(Role.SYMPTOM, (sentence.line,), sentence.text)
    return Claim(Role.SYMPTOM, (1,), transcript.lines[0].text)


def _actions(said: Sequence[Sentence], taken: Sequence[Sentence], topic: Topic) -> Iterator[Claim]:
    for place, action in enumerate(said):
        if action not in taken and is_action(action):
            told, witness = effect(said[place:])
            text = _SIGNS["action_lead"].sub("", without_effect(action))
            if len(text.split()) > 1 and (told is not Effect.UNTOLD or topic.weight(action) > 0):
                yield Claim(_ROLES[told], tuple(sorted({action.line, witness.line})), text)


def _latest(done: Sequence[Claim]) -> Iterator[Claim]:
    """The last of each kind, as the nearest to what worked. An attempt told twice is given once."""
    judged = [term for claim in done if claim.role is not Role.DID for term in terms(claim.text)[:1]]
    # If people went on mending after one thing seemed to help, only the last can be called the fix.
    fixes = [claim for claim in done if claim.role is Role.FIX]
    done = [
        replace(claim, role=Role.DID) if claim in fixes and claim.at[-1] < fixes[-1].at[0] else claim for claim in done
    ]
    for role in (Role.FAILED, Role.FIX, Role.DID):
        same = [claim for claim in done if claim.role is role]
        if role is Role.DID:
            same = [
                claim for claim in same if not any(verb.means(term) for verb in judged for term in terms(claim.text))
            ]
        yield from same[-_MOST_OF_A_ROLE:]


def _state(rest: Sequence[Sentence], done: Sequence[Claim]) -> list[Claim]:
    """Only news from after the last action says how things ended."""
    since = max((claim.at[0] for claim in done), default=0)
    later = [sentence for sentence in rest if sentence.line >= since]
    for place, sentence in enumerate(later):
        relapsed = any(map(is_failure, later[place + 1 :]))
        if is_recovery(sentence) and sentence.is_fact and sentence.words >= _FEWEST_WORDS - 1 and not relapsed:
            return [Claim(Role.STATE, (sentence.line,), sentence.text)]
    return []


def _to_do(rest: Sequence[Sentence]) -> Iterator[Claim]:
    second_half = rest[len(rest) // 2 :]
    for sentence in second_half:
        promised = _SIGNS["to_do"].search(sentence.text) and (
            _SIGNS["lasting_work"].search(sentence.text) or sentence.has("ticket")
        )
        if not sentence.has("asks") and sentence.words > 1 and (promised or sentence.has("ticket")):
            text = _SIGNS["to_do_lead"].sub("", sentence.text)
            bare_tickets = [s.text for s in second_half if s.line == sentence.line and cue("ticket").fullmatch(s.text)]
            yield Claim(Role.TODO, (sentence.line,), f"{text} ({bare_tickets[0]})" if bare_tickets else text)


def _verdict(said: Sequence[Sentence], claims: Sequence[Claim]) -> Verdict:
    stated = [sentence for sentence in said if sentence.is_fact and not is_denial(sentence.text)]
    for verdict in (Verdict.NOISE, Verdict.EXPECTED):
        if any(_SIGNS[verdict].search(sentence.text) for sentence in stated):
            return verdict
    return Verdict.REAL if any(claim.role in {Role.CAUSE, Role.FIX} for claim in claims) else Verdict.UNCLEAR
