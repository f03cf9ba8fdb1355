"""What a summarizer proposes, and what is left of it after the checks."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from afternote.transcript import Line, Scrubbed

MAX_CITATIONS = 4


class Role(StrEnum):
    SYMPTOM = auto()
    CAUSE = auto()
    SUSPECTED = auto()
    RULED_OUT = auto()
    FIX = auto()
    FAILED = auto()
    DID = auto()
    STATE = auto()
    TODO = auto()


DEEDS = frozenset({Role.FIX, Role.FAILED, Role.DID})

ROLE_NAMES = {
    Role.SYMPTOM: "Symptom",
    Role.CAUSE: "Cause",
    Role.SUSPECTED: "Suspected",
    Role.RULED_OUT: "Ruled out",
    Role.FAILED: "Did not help",
    Role.FIX: "Fix",
    Role.DID: "Done",
    Role.STATE: "State",
    Role.TODO: "To do",
}
"""In the order of the note."""


class Kind(StrEnum):
    CHANGE = auto()
    CAPACITY = auto()
    DEPENDENCY = auto()
    EXPIRY = auto()
    INFRASTRUCTURE = auto()
    BUG = auto()
    OTHER = auto()
    UNKNOWN = auto()


class Verdict(StrEnum):
    REAL = auto()
    NOISE = auto()
    EXPECTED = auto()
    UNCLEAR = auto()


@dataclass(frozen=True, slots=True)
class Claim:
    role: Role
    at: tuple[int, ...]
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Findings:
    """A summarizer's proposal: neither checked nor scrubbed."""

    claims: tuple[Claim, ...]
    kind: Kind = Kind.UNKNOWN
    verdict: Verdict = Verdict.UNCLEAR
    names: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    role: Role
    text: Scrubbed
    evidence: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class DroppedClaim:
    role: Role
    text: Scrubbed
    why: Scrubbed


@dataclass(frozen=True, slots=True)
class Summary:
    """Checked findings: the only thread-derived text that the ledger keeps."""

    title: Scrubbed
    service: Scrubbed
    claims: tuple[CheckedClaim, ...]
    dropped: tuple[DroppedClaim, ...]
    kind: Kind
    verdict: Verdict
    omitted_messages: int
    in_english: bool
    proposed: int


@dataclass(frozen=True, slots=True)
class Draft:
    """A finished note, and the claims that fitted into it."""

    text: Scrubbed
    claims: tuple[CheckedClaim, ...]

    @property
    def words(self) -> int:
        return len(self.text.split())
