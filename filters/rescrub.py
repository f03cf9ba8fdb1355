"""Scrubs again what was scrubbed before, once more names are known."""

from dataclasses import replace

from afternote.findings import Summary
from afternote.transcript import Line, Transcript
from filters.scrub import Scrubber
from filters.wording import fit_for_a_note


def rescrub(transcript: Transcript, scrub: Scrubber) -> Transcript:
    return replace(transcript, lines=_lines(transcript.lines, scrub))


def rescrub_summary(summary: Summary, scrub: Scrubber) -> Summary:
    return replace(
        summary,
        title=scrub(summary.title),
        service=scrub(summary.service),
        claims=tuple(
            replace(claim, text=fit_for_a_note(scrub(claim.text), ()), evidence=_lines(claim.evidence, scrub))
            for claim in summary.claims
        ),
        dropped=tuple(replace(claim, text=scrub(claim.text), why=scrub(claim.why)) for claim in summary.dropped),
    )


def _lines(lines: tuple[Line, ...], scrub: Scrubber) -> tuple[Line, ...]:
    return tuple(replace(line, text=scrub(line.text)) for line in lines)
