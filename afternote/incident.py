"""PagerDuty as the pipeline sees it. All text here is unscrubbed."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    content: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Incident:
    id: str
    title: str = field(repr=False)
    service: str = field(repr=False)
    resolved: bool
    notes: tuple[Note, ...] = ()
    """Oldest first."""
    all_notes_listed: bool = True
    merged_into: str | None = None
    names: frozenset[str] = field(default=frozenset(), repr=False)
