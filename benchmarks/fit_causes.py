"""Fits summarizers/data/weights.toml to the bundled threads, and says how it does on threads left out of the fit.

.venv/bin/python -m benchmarks.fit_causes

Run it after changing a sign in summarizers/likelihood.py, a pattern that one uses, or the threads.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from afternote.evaluation import Labelled, Share
from afternote.findings import Role, Summary
from afternote.transcript import Transcript
from filters.check import check
from filters.compose import compose, not_worth_a_note
from filters.condense import condense, scrubber_for
from filters.scoring import has_fact
from filters.scrub import Scrubber
from jobs.evaluate import BUNDLED
from sources.labelled import read_labelled
from summarizers import deeds
from summarizers.extractive import ExtractiveSummarizer, statements
from summarizers.likelihood import Signs, chance, signs
from summarizers.topic import Topic

WEIGHTS = Path(__file__).parents[1] / "summarizers" / "data" / "weights.toml"
HEADER = """\
# Log-odds that a sentence tells a part of the cause, for each sign in likelihood.py.
# Written by benchmarks/fit_causes.py from model-labelled threads, so figures on those threads flatter it.

"""
RIDGE = 1.0
ROUNDS = 150
FOLDS = 5


@dataclass(frozen=True)
class Example:
    labelled: Labelled
    transcript: Transcript
    scrub: Scrubber
    cause_lines: frozenset[int]
    sentences: list[tuple[Signs, bool]]
    """The signs of each candidate, and whether its message tells the cause."""


def examples():
    rows = [json.loads(line) for line in BUNDLED.read_text(encoding="utf-8").split("\n") if line.strip()]
    for row, labelled in zip(rows, read_labelled(BUNDLED), strict=True):
        if row["split"] == "unseen":
            continue
        scrub = scrubber_for(labelled.incident, [labelled.thread], Scrubber.for_workspace([]))
        transcript = condense(labelled.incident, [labelled.thread], scrub, 12_000)
        # A transcript leaves chatter out, but each line's timestamp is its message's place in the file.
        lines = frozenset(line.number for line in transcript.lines if int(float(line.ts)) in row["cause_at"])
        said = statements(transcript)
        topic = Topic(transcript.lines[0].text, said)
        seen = zip(signs(said, deeds.find(said, topic), topic), said, strict=True)
        yield Example(labelled, transcript, scrub, lines, [(its, told.line in lines) for its, told in seen if its])


def fit(threads):
    """Ridge logistic regression, by Newton's steps along one weight at a time."""
    rows = [row for thread in threads for row in thread.sentences]
    columns = {name: [(at, seen[name]) for at, (seen, _) in enumerate(rows) if seen[name]] for name in rows[0][0]}
    weights, odds = dict.fromkeys(columns, 0.0), [0.0] * len(rows)
    for _ in range(ROUNDS):
        for name, column in columns.items():
            ridge = 0 if name == "bias" else RIDGE
            slope, curve = ridge * weights[name], RIDGE
            for at, value in column:
                expected = chance(odds[at])
                slope += (expected - rows[at][1]) * value
                curve += expected * (1 - expected) * value**2
            weights[name] -= slope / curve
            for at, value in column:
                odds[at] -= slope / curve * value
    return {name: round(weight, 1) + 0.0 for name, weight in weights.items()}  # adding 0.0 turns -0.0 into 0.0


def marks(thread, weights):
    """Pairs of a measure and a yes or no, for the note as a run would write it."""
    findings = ExtractiveSummarizer(weights).summarize(thread.transcript).findings
    checked = check(findings, thread.transcript, thread.scrub)
    summary = Summary(
        title="",
        service="",
        claims=checked.kept,
        dropped=checked.dropped,
        kind=findings.kind,
        verdict=findings.verdict,
        omitted_messages=0,
        in_english=checked.in_english,
        proposed=len(findings.claims),
    )
    note, claims = None, ()
    if not_worth_a_note(summary) is None:
        draft = compose(summary, incident_id="Q0", revision="0" * 8, workspace_url="https://example.slack.com")
        note, claims = draft.text.partition(" [AI summary")[0], draft.claims
    yield "Cause in the note", has_fact(note, thread.labelled.cause_terms)
    yield "Fix in the note", has_fact(note, thread.labelled.fix_terms)
    for role in (Role.CAUSE, Role.SUSPECTED):
        given = [{line.number for line in claim.evidence} for claim in claims if claim.role is role]
        if not thread.cause_lines:
            yield f"“{role.title()}” where there is none", bool(given)
        for cited in given:
            yield f"“{role.title()}” claims that cite the cause", bool(cited & thread.cause_lines)


def shares(marked):
    names = sorted({name for name, _ in marked})
    answers = {name: [mark for other, mark in marked if other == name and mark is not None] for name in names}
    return {name: Share(sum(given), len(given)) for name, given in answers.items()}


def main():
    threads = list(examples())
    weights = fit(threads)
    WEIGHTS.write_text(HEADER + "".join(f"{name} = {weight}\n" for name, weight in weights.items()), encoding="utf-8")
    fitted = shares([mark for thread in threads for mark in marks(thread, weights)])
    left_out = []
    for fold in range(FOLDS):
        others = fit([thread for place, thread in enumerate(threads) if place % FOLDS != fold])
        left_out += [mark for thread in threads[fold::FOLDS] for mark in marks(thread, others)]
    print(f"{f'{len(threads)} threads':42}{'in-sample':16}cross-validated, {FOLDS} folds")
    for name, share in shares(left_out).items():
        print(f"{name:42}{fitted.get(name, '–')!s:16}{share}")
    print("Only the weights are cross-validated: the patterns and thresholds were written with every thread in view.")


if __name__ == "__main__":
    main()
