"""A summarizer with no model and no network: it picks responders' own sentences by their wording."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal

from afternote import data
from afternote.findings import Claim, Findings, Kind, Role, Verdict
from afternote.transcript import Transcript
from afternote.usage import Usage
from summarizers import causes
from summarizers.actions import actions, is_action, is_recovery
from summarizers.base import Answer, version_of
from summarizers.sentences import Sentence, cue, sentences

_CUES = data.table("summarizers", "cues")
_KINDS = {Kind(name): data.compile_pattern(source) for name, source in _CUES["kinds"].items()}
_OPENING_SENTENCES = 4
_FEWEST_WORDS = 4
_MOST_OF_A_ROLE = 2


class ExtractiveSummarizer:
    name = "extractive"
    version = version_of(json.dumps(_CUES))
    instructions = ""

    def highest_cost(self, transcript: Transcript) -> Decimal:  # noqa: ARG002
        return Decimal(0)

    def budgeted_cost(self, usage: Usage) -> Decimal:  # noqa: ARG002
        return Decimal(0)

    def summarize(self, transcript: Transcript) -> Answer:
        said = list(sentences(transcript))
        found = causes.likeliest(said)
        taken, cause = ([found[0]], [found[1]]) if found else ([], [])
        cause_text = cause[0].text if cause else ""
        done = list(actions(said, taken))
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
        is_guess = any(sentence.has(name) for name in ("asks", "hedges", "plans"))
        is_told = sentence.has("symptom") and sentence.words >= _FEWEST_WORDS
        if is_told and not is_guess and not any(causes.ruled_out([sentence], "")):
            return Claim(Role.SYMPTOM, (sentence.line,), sentence.text)
    return Claim(Role.SYMPTOM, (1,), transcript.lines[0].text)


def _latest(done: Sequence[Claim]) -> Iterator[Claim]:
    """The last of each kind, as the nearest to what worked. An attempt told twice is given once."""
    judged = [claim.text.split()[-1] for claim in done if claim.role is not Role.DID]
    for role in (Role.FAILED, Role.FIX, Role.DID):
        same = [claim for claim in done if claim.role is role]
        if role is Role.DID:
            same = [claim for claim in same if set(judged).isdisjoint(claim.text.split())]
        yield from same[-_MOST_OF_A_ROLE:]


def _state(rest: Sequence[Sentence], done: Sequence[Claim]) -> list[Claim]:
    """Only news from after the last action says how things ended."""
    since = max((claim.at[0] for claim in done), default=0)
    later = [sentence for sentence in rest if sentence.line >= since]
    for place, sentence in enumerate(later):
        relapsed = any(after.has("did_not_help") for after in later[place + 1 :])
        if is_recovery(sentence.text) and sentence.words > 1 and not relapsed:
            return [Claim(Role.STATE, (sentence.line,), sentence.text)]
    return []


def _to_do(rest: Sequence[Sentence]) -> Iterator[Claim]:
    second_half = rest[len(rest) // 2 :]
    for sentence in second_half:
        promised = sentence.has("to_do") and (sentence.has("lasting_work") or sentence.has("ticket"))
        if not sentence.has("asks") and sentence.words > 1 and (promised or sentence.has("ticket")):
            text = cue("to_do_lead").sub("", sentence.text)
            bare_tickets = [s.text for s in second_half if s.line == sentence.line and cue("ticket").fullmatch(s.text)]
            yield Claim(Role.TODO, (sentence.line,), f"{text} ({bare_tickets[0]})" if bare_tickets else text)


def _verdict(said: Sequence[Sentence], claims: Sequence[Claim]) -> Verdict:
    stated = [sentence for sentence in said if not sentence.has("asks") and not sentence.has("denies")]
    for verdict in (Verdict.NOISE, Verdict.EXPECTED):
        if any(sentence.has(verdict) for sentence in stated):
            return verdict
    return Verdict.REAL if any(claim.role in {Role.CAUSE, Role.FIX} for claim in claims) else Verdict.UNCLEAR
