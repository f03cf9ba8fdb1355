"""The model proposes; this decides which of its claims stand."""

import re
from dataclasses import dataclass, replace

from afternote.findings import DEEDS, MAX_CITATIONS, ROLE_NAMES, CheckedClaim, Claim, DroppedClaim, Findings, Role
from afternote.transcript import ALERT, Line, Scrubbed, Transcript
from filters import support
from filters.effects import is_action, without_effect
from filters.evidence import Evidence, Talk
from filters.labels import mislabelled
from filters.logs import clip
from filters.reversal import reversed_meaning
from filters.scrub import Scrubber
from filters.standing import overstated
from filters.wording import fit_for_a_note

_MOST_WORDS = 45
_MOST_CHARACTERS = 360
_LONGEST_EXCERPT = 700
_STAND_IN_WORDS = range(3, 31)
_LEANS_ON_CONTEXT = re.compile(
    r"^(?:it|its|it's|that|thats|that's|this|they|those|these|which|same)\b|\b(?:it|them|that)$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Checked:
    kept: tuple[CheckedClaim, ...]
    dropped: tuple[DroppedClaim, ...]
    """A claim that was weakened or reworded is here as proposed, and in `kept` as it now stands."""
    in_english: bool


def check(findings: Findings, transcript: Transcript, scrub: Scrubber) -> Checked:
    talk = Talk(transcript)
    kept: dict[tuple[Role, str], CheckedClaim] = {}
    dropped: list[DroppedClaim] = []
    for claim in findings.claims:
        text = fit_for_a_note(scrub(claim.text), scrub.aliases.values())
        cited = tuple(line for line in transcript.lines if line.number in claim.at)
        why, stands = _badly_cited(claim, cited) or _bad_length(text), None
        if why is None:
            why, stands = _judge(Evidence(claim.role, text, cited, talk), scrub)
        if why:
            dropped.append(DroppedClaim(claim.role, Scrubbed(clip(text, _MOST_CHARACTERS)), Scrubbed(why)))
        if stands:
            excerpts = tuple(replace(line, text=Scrubbed(clip(line.text, _LONGEST_EXCERPT))) for line in cited)
            key = stands.role, stands.text.casefold().rstrip(".")
            kept.setdefault(key, CheckedClaim(stands.role, Scrubbed(stands.text), excerpts))
    return Checked(tuple(kept.values()), tuple(dropped), talk.in_english)


def _judge(claim: Evidence, scrub: Scrubber) -> tuple[str | None, Evidence | None]:
    """What is wrong with the claim, if anything, and what may stand."""
    if why := support.unrelated(claim):
        return support.invented_literal(claim) or why, None
    if why := _miswording(claim):
        stand_in = _stand_in(claim, scrub)
        if stand_in is None or overstated(stand_in) or mislabelled(stand_in):
            return why, None
        return f"{why} A responder's own sentence stands in.", stand_in
    return _judge_label(claim) if claim.talk.in_english else (None, claim)


def _judge_label(claim: Evidence) -> tuple[str | None, Evidence | None]:
    objection, misfit = overstated(claim), mislabelled(claim)
    if objection is None:
        return misfit, None if misfit else claim
    if objection.weaker is None or misfit:
        return objection.why, None
    return f"{objection.why} Kept as “{ROLE_NAMES[objection.weaker]}”.", replace(claim, role=objection.weaker)


def _miswording(claim: Evidence) -> str | None:
    english = [support.invented_name, support.invented_clause, reversed_meaning] if claim.talk.in_english else []
    return next((why for test in (support.invented_literal, *english) if (why := test(claim))), None)


def _stand_in(claim: Evidence, scrub: Scrubber) -> Evidence | None:
    """The sentence that the claim mostly came from, if it can be read on its own under the claim's label."""
    source = claim.closest
    if source is None or source.is_paste or not claim.talk.in_english or claim.role is Role.RULED_OUT:
        return None
    is_deed = claim.role in DEEDS
    text = fit_for_a_note(Scrubbed(without_effect(source) if is_deed else source.text), scrub.aliases.values())
    fits_label = is_action(source) if is_deed else source.is_fact or claim.role in {Role.SUSPECTED, Role.TODO}
    is_whole = len(text.split()) in _STAND_IN_WORDS and not _LEANS_ON_CONTEXT.search(text) and not source.has("asks")
    # A reversed claim's label was chosen for the reversed meaning, and does not fit the true sentence.
    is_source = claim.overlap(source) >= len(claim.content) * 0.4 and not reversed_meaning(claim)
    return replace(claim, text=text) if fits_label and is_whole and is_source and not _bad_length(text) else None


def _badly_cited(claim: Claim, cited: tuple[Line, ...]) -> str | None:
    if not 1 <= len(set(claim.at)) <= MAX_CITATIONS:
        return f"It must cite 1 to {MAX_CITATIONS} messages, and cites {len(set(claim.at))}."
    if missing := set(claim.at) - {line.number for line in cited}:
        return f"It cites message {min(missing)}, which does not exist."
    if claim.role is not Role.SYMPTOM and all(line.speaker == ALERT for line in cited):
        return "It cites only the alert, and nothing that a person said."
    return None


def _bad_length(text: str) -> str | None:
    if not any(map(str.isalnum, text)):
        return "Nothing is left of it without its links and mentions."
    if len(text.split()) > _MOST_WORDS or len(text) > _MOST_CHARACTERS:
        return f"It is longer than {_MOST_WORDS} words or {_MOST_CHARACTERS} characters."
    return None
