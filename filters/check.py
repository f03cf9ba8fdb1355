"""The model proposes; this decides which of its claims stand."""

from dataclasses import replace

from afternote.findings import MAX_CITATIONS, CheckedClaim, Claim, DroppedClaim, Findings, Role
from afternote.transcript import ALERT, Line, Scrubbed, Transcript
from filters.literals import unsupported
from filters.logs import clip
from filters.scrub import Scrubber
from filters.wording import fit_for_a_note

_MOST_WORDS = 45
_MOST_CHARACTERS = 360
_LONGEST_EXCERPT = 700


def check(
    findings: Findings, transcript: Transcript, scrub: Scrubber
) -> tuple[tuple[CheckedClaim, ...], tuple[DroppedClaim, ...]]:
    kept: dict[tuple[Role, str], CheckedClaim] = {}
    dropped: list[DroppedClaim] = []
    for claim in findings.claims:
        text = fit_for_a_note(scrub(claim.text), scrub.aliases.values())
        cited = [line for line in transcript.lines if line.number in claim.at]
        if why := _badly_cited(claim, cited) or _bad_length(text) or _invented(text, [transcript.lines[0], *cited]):
            dropped.append(DroppedClaim(claim.role, Scrubbed(clip(text, _MOST_CHARACTERS)), Scrubbed(why)))
        else:
            excerpts = tuple(replace(line, text=Scrubbed(clip(line.text, _LONGEST_EXCERPT))) for line in cited)
            kept.setdefault((claim.role, text.casefold()), CheckedClaim(claim.role, text, excerpts))
    return tuple(kept.values()), tuple(dropped)


def _badly_cited(claim: Claim, cited: list[Line]) -> str | None:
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


def _invented(text: str, evidence: list[Line]) -> str | None:
    # The claim's people have become "someone", in paths and commands too.
    source = " ".join(line.text for line in evidence).replace("[person]", "someone")
    literal = next(unsupported(text, source), None)
    return f"The messages that it cites never mention {literal}." if literal else None
