"""Where sweeps got to, and what they left unfinished."""

from collections.abc import Iterable
from datetime import datetime

from afternote.chat import Root, ThreadRef
from afternote.outcome import Reason
from ledger.ledger import Ledger
from ledger.records import DoneRecord, PendingRecord, SweptRecord


class Progress:
    def __init__(self, ledger: Ledger, track: str) -> None:
        """Each `track` has progress of its own: that a thread was indexed does not mean it has its note."""
        self._ledger = ledger
        self._track = track

    def swept_until(self, channel: str) -> datetime | None:
        record = self._ledger.get(SweptRecord, f"swept/{self._track}/{channel}")
        return record.until if record else None

    def mark_swept(self, channel: str, until: datetime) -> None:
        self._ledger.set(f"swept/{self._track}/{channel}", SweptRecord(until=until))

    def pending(self) -> dict[str, tuple[ThreadRef, ...]]:
        records = self._ledger.scan(PendingRecord, f"pending/{self._track}/")
        return {incident_id: record.threads for incident_id, record in records}

    def mark_pending(self, incident_id: str, threads: Iterable[ThreadRef]) -> tuple[ThreadRef, ...]:
        """Adds to the threads already pending, and gives them all."""
        key = f"pending/{self._track}/{incident_id}"
        earlier = self._ledger.get(PendingRecord, key)
        record = PendingRecord(threads=tuple(sorted({*threads, *(earlier.threads if earlier else ())})))
        self._ledger.set(key, record)
        return record.threads

    def clear_pending(self, incident_id: str) -> None:
        self._ledger.store.delete(f"pending/{self._track}/{incident_id}")

    def done(self, root: Root, model: str) -> DoneRecord | None:
        """How a backfill finished this thread, unless it has had replies since or the model is another."""
        record = self._ledger.get(DoneRecord, self._done_key(root))
        return record if record and record.fingerprint == _fingerprint(root, model) else None

    def mark_done(self, root: Root, model: str, incident_id: str, reason: Reason) -> None:
        record = DoneRecord(fingerprint=_fingerprint(root, model), incident_id=incident_id, reason=reason.code)
        self._ledger.set(self._done_key(root), record)

    def _done_key(self, root: Root) -> str:
        return f"done/{self._track}/{root.ref.channel}/{root.ref.ts}"


def _fingerprint(root: Root, model: str) -> str:
    return f"{root.reply_count} {root.latest_reply} {model}"
