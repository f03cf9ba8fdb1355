"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from afternote.chat import ThreadRef
from afternote.findings import Draft, Summary
from afternote.outcome import Outcome, Reason
from afternote.transcript import Scrubbed
from afternote.usage import Usage


class Mode(StrEnum):
    WRITE = "write"
    DRY_RUN = "dry-run"
    INDEX_ONLY = "index-only"


@dataclass(frozen=True, slots=True)
class Basis:
    """What a previewed note was made from, so that `apply` can tell whether it still stands."""

    threads: tuple[ThreadRef, ...]
    fingerprint: str | None
    gist: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The end of one incident's path, or of one post that never started on it."""

    threads: tuple[ThreadRef, ...]
    reason: Reason
    detail: str = ""
    incident_id: str | None = None
    title: Scrubbed = field(default=Scrubbed(""))
    service: Scrubbed = field(default=Scrubbed(""))
    revision: str | None = None
    summary: Summary | None = None
    draft: Draft | None = None
    previous: Scrubbed | None = None
    """The note that the draft replaces."""
    basis: Basis | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def outcome(self) -> Outcome:
        return self.reason.outcome

    @property
    def explanation(self) -> str:
        return f"{self.reason.text}: {self.detail}" if self.detail else self.reason.text


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    run_id: str
    command: str
    mode: Mode
    model: str
    prompt_version: str
    started: datetime
    seconds: float
    workspace_url: str | None
    channels: dict[str, str]
    """Names by id."""
    results: tuple[Result, ...]
    requester: str
    export: str | None = None
    audit_hash: str | None = None
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """What went wrong with the run itself, as opposed to one thread."""

    @property
    def usage(self) -> Usage:
        return sum((result.usage for result in self.results), Usage())

    @property
    def outcomes(self) -> dict[Outcome, int]:
        """Threads by outcome."""
        counts = Counter(result.outcome for result in self.results for _ in result.threads)
        return {outcome: counts[outcome] for outcome in Outcome if counts[outcome]}
