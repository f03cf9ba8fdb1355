"""Fits summarizers/data/weights.toml to the bundled threads, and says how it does on threads left out of the fit.

.venv/bin/python -m benchmarks.fit_causes

Run it after changing a sign, a pattern that one uses, or the threads that are not marked "unseen".
"""

import json
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from afternote.evaluation import Labelled, Share
from afternote.findings import ROLE_NAMES, Role, Summary
from afternote.transcript import Transcript
from filters.check import check
from filters.compose import compose, not_worth_a_note
from filters.condense import condense, scrubber_for
from filters.scoring import has_fact
from filters.scrub import Scrubber
from jobs.evaluate import BUNDLED
from sources.labelled import read_labelled
from summarizers import cause_signs, deeds, fixes
from summarizers.extractive import ExtractiveSummarizer, statements
from summarizers.logistic import chance
from summarizers.topic import Topic

WEIGHTS = Path(__file__).parents[1] / "summarizers" / "data" / "weights.toml"
PRIORS = Path(__file__).parent / "data" / "priors.toml"
HEADER = """\
# Log-odds that a sentence tells a part of the cause (cause_signs.py), and that a deed is the fix (fixes.py).
# Written by benchmarks/fit_causes.py from model-labelled threads, so figures on those threads flatter it.
"""
RIDGE = 4.0
ROUNDS = 100
FOLDS = 5
FRAGMENT_WORDS = 5


@dataclass(frozen=True)
class Example:
    labelled: Labelled
    transcript: Transcript
    scrub: Scrubber
    cause_lines: frozenset[int]

    @cached_property
    def candidates(self):
        """For each of the two models, the signs of each candidate and whether it is a right answer."""
        said = statements(self.transcript)
        topic = Topic(self.transcript.lines[0].text, said)
        tried = deeds.find(said, topic)
        blamed = [sentence for sentence in said if self._tells_the_cause(sentence)]
        found = {
            "cause": zip(cause_signs.signs(said, tried, topic), [told in blamed for told in said], strict=True),
            "fix": zip(
                fixes.signs(tried, blamed, topic),
                [bool(has_fact(deed.text, self.labelled.fix_terms)) for deed in tried],
                strict=True,
            ),
        }
        return {model: [(signs, is_right) for signs, is_right in rows if signs] for model, rows in found.items()}

    def _tells_the_cause(self, sentence):
        """Labels are of whole messages, which may end in a quip."""
        has_a_term = any(has_fact(sentence.text, (group,)) for group in self.labelled.cause_terms)
        return sentence.line in self.cause_lines and (has_a_term or sentence.words > FRAGMENT_WORDS)


def examples():
    rows = [json.loads(line) for line in BUNDLED.read_text(encoding="utf-8").split("\n") if line.strip()]
    for row, labelled in zip(rows, read_labelled(BUNDLED), strict=True):
        if row["split"] != "unseen":
            scrub = scrubber_for(labelled.incident, [labelled.thread], Scrubber.for_workspace([]))
            transcript = condense(labelled.incident, [labelled.thread], scrub, 12_000)
            # A transcript leaves chatter out, but each line's timestamp is its message's place in the file.
            lines = frozenset(line.number for line in transcript.lines if int(float(line.ts)) in row["cause_at"])
            yield Example(labelled, transcript, scrub, lines)


def fit(threads):
    return {
        model: regress([row for thread in threads for row in thread.candidates[model]], priors)
        for model, priors in tomllib.loads(PRIORS.read_text(encoding="utf-8")).items()
    }


def regress(rows, priors):
    """Logistic regression with a ridge around the priors, by Newton's steps along one weight at a time."""
    columns = {name: [(at, signs[name]) for at, (signs, _) in enumerate(rows) if signs[name]] for name in rows[0][0]}
    weights, odds = dict.fromkeys(columns, 0.0), [0.0] * len(rows)
    for _ in range(ROUNDS):
        for name, column in columns.items():
            slope, curve = 0 if name == "bias" else RIDGE * (weights[name] - priors[name]), RIDGE
            for at, value in column:
                expected = chance(odds[at])
                slope += (expected - rows[at][1]) * value
                curve += expected * (1 - expected) * value**2
            weights[name] -= slope / curve
            for at, value in column:
                odds[at] -= slope / curve * value
    return {name: round(weight, 1) + 0.0 for name, weight in weights.items()}  # adding 0.0 turns -0.0 into 0.0


def as_toml(weights):
    return HEADER + "".join(
        f"\n[{model}]\n" + "".join(f"{name} = {weight}\n" for name, weight in table.items())
        for model, table in weights.items()
    )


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
    for claim in claims:
        if claim.role in {Role.FIX, Role.DID}:
            is_right = bool(has_fact(claim.text, thread.labelled.fix_terms))
            yield f"“{ROLE_NAMES[claim.role]}” claims that hold the fix", is_right
    for role in (Role.CAUSE, Role.SUSPECTED):
        given = [{line.number for line in claim.evidence} for claim in claims if claim.role is role]
        if not thread.cause_lines:
            yield f"“{ROLE_NAMES[role]}” where there is none", bool(given)
        for cited in given:
            yield f"“{ROLE_NAMES[role]}” claims that cite the cause", bool(cited & thread.cause_lines)


def shares(marked):
    names = sorted({name for name, _ in marked})
    answers = {name: [mark for other, mark in marked if other == name and mark is not None] for name in names}
    return {name: Share(sum(given), len(given)) for name, given in answers.items()}


def main():
    threads = list(examples())
    weights = fit(threads)
    WEIGHTS.write_text(as_toml(weights), encoding="utf-8")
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
