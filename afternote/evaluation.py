"""Labelled threads, and how summarizers did on them."""

from dataclasses import dataclass, field
from datetime import datetime

from afternote.chat import Thread
from afternote.findings import DroppedClaim
from afternote.incident import Incident
from afternote.transcript import Scrubbed
from afternote.usage import Usage

Terms = tuple[tuple[str, ...], ...]
"""A note has the fact if it holds one term from every group. No groups: the thread has no such fact."""


@dataclass(frozen=True, slots=True)
class Labelled:
    incident: Incident
    thread: Thread
    cause_terms: Terms
    fix_terms: Terms
    people: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One summarizer on one thread. A fact is None where the thread has none to find."""

    id: Scrubbed
    title: Scrubbed
    note: Scrubbed | None
    error: str | None
    has_cause: bool | None
    has_fix: bool | None
    false_cause: bool
    claims: int
    dropped: tuple[DroppedClaim, ...]
    people: int
    shown_to_model: int
    leaks: int
    usage: Usage


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    of: int

    @property
    def ratio(self) -> float | None:
        return self.count / self.of if self.of else None

    def __str__(self) -> str:
        return f"{self.ratio:.0%} ({self.count}/{self.of})" if self.of else "–"


@dataclass(frozen=True, slots=True)
class Scorecard:
    model: str
    prompt_version: str
    trials: tuple[Trial, ...]

    @property
    def usage(self) -> Usage:
        return sum((trial.usage for trial in self.trials), Usage())

    @property
    def words(self) -> list[int]:
        return [len(trial.note.split()) for trial in self.trials if trial.note]

    @property
    def shares(self) -> dict[str, Share]:
        trials = self.trials
        causes = [trial.has_cause for trial in trials if trial.has_cause is not None]
        fixes = [trial.has_fix for trial in trials if trial.has_fix is not None]
        people = sum(trial.people for trial in trials)
        return {
            "cause_recall": Share(sum(causes), len(causes)),
            "fix_recall": Share(sum(fixes), len(fixes)),
            "false_causes": Share(sum(trial.false_cause for trial in trials), len(trials) - len(causes)),
            "claims_dropped": Share(sum(len(trial.dropped) for trial in trials), sum(trial.claims for trial in trials)),
            "leaks": Share(sum(trial.leaks for trial in trials), people),
            "shown_to_model": Share(sum(trial.shown_to_model for trial in trials), people),
            "notes": Share(len(self.words), len(trials)),
            "failed": Share(sum(trial.error is not None for trial in trials), len(trials)),
        }


@dataclass(frozen=True, slots=True)
class Evaluation:
    run_id: str
    started: datetime
    source: str
    cards: tuple[Scorecard, ...]
