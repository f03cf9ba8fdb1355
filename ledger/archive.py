"""The only text from threads that the ledger holds, and how it is erased."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from afternote.findings import Summary
from afternote.outcome import Halt, Reason
from ledger.ledger import Ledger
from ledger.records import FindingsRecord, Record
from ledger.store import ConflictError

FINDINGS = "findings/"
AGES = "ages/"
_FORGOTTEN = "forgotten/"


@dataclass(frozen=True, slots=True)
class Shelf:
    incident_id: str
    revision: str
    recipe: str

    @property
    def key(self) -> str:
        return f"{FINDINGS}{self.incident_id}/{self.revision}/{self.recipe}"


class Archive:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._store = ledger.store

    def recall(self, shelf: Shelf, amend: Callable[[Summary], Summary]) -> Summary | None:
        stored = self._store.get(shelf.key)
        if stored is None:
            return None
        record = FindingsRecord.parse(shelf.key, stored.body)
        summary = amend(record.summary)
        if summary != record.summary:
            # Only over what was read, lest this bring back what has just been erased.
            with suppress(ConflictError):
                amended = record.model_copy(update={"summary": summary})
                self._store.put(shelf.key, amended.model_dump_json(), stored.version)
        return summary

    def keep(self, shelf: Shelf, record: FindingsRecord, *, newest: datetime) -> None:
        self._ledger.set(f"{_age(newest)}/{shelf.incident_id}/{shelf.revision}", Record())
        self._ledger.set(shelf.key, record)
        # The incident may have been forgotten while the model read it.
        if self._store.get(_FORGOTTEN + shelf.incident_id):
            self._store.delete(shelf.key)
            raise Halt(Reason.FORGOTTEN)

    def forgotten(self) -> frozenset[str]:
        return frozenset(key.removeprefix(_FORGOTTEN) for key in self._store.keys(_FORGOTTEN))

    def forget(self, incident_id: str) -> int:
        """Gives the number of summaries erased."""
        self._ledger.set(_FORGOTTEN + incident_id, Record())
        return self._erase(f"{FINDINGS}{incident_id}/")

    def expire(self, before: datetime) -> dict[str, int]:
        """Erases summaries whose newest message is older. Gives the incidents, each with that message's time."""
        erased: dict[str, int] = {}
        for key in self._store.keys(AGES):
            if key >= _age(before):
                break
            seconds, incident_id, revision = key.removeprefix(AGES).split("/")
            if self._erase(f"{FINDINGS}{incident_id}/{revision}/"):
                erased.setdefault(incident_id, int(seconds))
            self._store.delete(key)
        return erased

    def _erase(self, prefix: str) -> int:
        keys = list(self._store.keys(prefix))
        for key in keys:
            self._store.delete(key)
        return len(keys)


def _age(moment: datetime) -> str:
    return f"{AGES}{max(int(moment.timestamp()), 0):012d}"
