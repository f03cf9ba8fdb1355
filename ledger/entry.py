"""One incident's record and its lease."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from afternote.outcome import Halt, Reason
from ledger.records import IncidentRecord, Lease
from ledger.store import ConflictError, Store


class Entry:
    """Open it before reading Slack.

    A save is refused if another run has saved since, which keeps an older reading from replacing a newer.
    """

    def __init__(self, store: Store, incident_id: str, run_id: str, lease: timedelta) -> None:
        self._store = store
        self._key = f"incidents/{incident_id}"
        self._run_id = run_id
        self._lease = lease
        stored = store.get(self._key)
        self._version = stored.version if stored else None
        self._saved = self.record = IncidentRecord.parse(self._key, stored.body) if stored else IncidentRecord()
        self.write_in_doubt = False

    def change(self, **fields: Any) -> None:  # noqa: ANN401
        """Saved with the next lease, or on closing."""
        self.record = self.record.model_copy(update=fields)

    def hold(self) -> float:
        """Take or renew the lease, and give the seconds that it lasts."""
        if self._leased_to_another():
            raise Halt(Reason.LEASED)
        self.change(lease=Lease(run_id=self._run_id, until=datetime.now(UTC) + self._lease))
        try:
            self._save()
        except ConflictError:
            raise Halt(Reason.LEASED) from None
        return self._lease.total_seconds()

    def close(self) -> None:
        """After a write whose outcome is unknown, the lease stays, so that nobody sends it again too soon."""
        if self._leased_to_another():
            return
        if not self.write_in_doubt:
            self.change(lease=None)
        if self.record != self._saved:
            with suppress(ConflictError):
                self._save()

    def _leased_to_another(self) -> bool:
        lease = self._saved.lease
        return lease is not None and lease.run_id != self._run_id and lease.until > datetime.now(UTC)

    def _save(self) -> None:
        self._version = self._store.put(self._key, self.record.model_dump_json(), self._version)
        self._saved = self.record
