"""What surrounds one incident's path: its ledger entry, its span, and a wall against its failures."""

import threading
from dataclasses import dataclass, field

from afternote.errors import SetupError, StoppedError, describe
from afternote.outcome import Halt, Reason
from afternote.report import Result
from afternote.usage import Usage
from jobs.case import Case
from jobs.pipeline import Pipeline
from ledger.entry import Entry
from ledger.progress import Progress
from ledger.store import Store
from sinks.trace import Trace

# These can mend with no new reply to show for it, so a backfill tries them again.
_MAY_MEND = {Reason.THREAD_GONE, Reason.NOTE_DELETED, Reason.OLDER_READING, Reason.INCIDENT_GONE, Reason.UPDATE_REFUSED}


@dataclass(frozen=True, slots=True, kw_only=True)
class Worker:
    pipeline: Pipeline
    store: Store
    progress: Progress
    trace: Trace
    stop: threading.Event
    run_id: str
    model: str
    fatal: list[SetupError] = field(default_factory=list)

    def work(self, case: Case) -> Result:
        if self.stop.is_set():
            return case.result(Reason.STOPPED)
        with self.trace.span(f"incident {case.incident_id}") as span:
            try:
                result = self._keeping_record(case)
            except SetupError as error:
                # The ledger itself is unusable.
                result = self._give_up(case, error)
            span.output = {"outcome": result.outcome, "reason": result.explanation}
            span.error = result.detail if result.reason is Reason.ERROR else None
        return result

    def _keeping_record(self, case: Case) -> Result:
        entry = self._open(case.incident_id)
        inherited = {ref for other in case.merged_ids for ref in self._open(other).record.threads}
        entry.change(threads=tuple(sorted(inherited.union(entry.record.threads))))
        case.threads.update(self.progress.mark_pending(case.incident_id, case.threads))
        for other in case.merged_ids:
            self.progress.clear_pending(other)

        result = self._follow(case, entry)

        cost = (Usage(cost_usd=entry.record.cost_usd) + case.usage).cost_usd
        entry.change(outcome=result.outcome.value, reason=result.reason.code, cost_usd=cost)
        entry.close()
        if not result.reason.unfinished:
            self.progress.clear_pending(case.incident_id)
            if self.pipeline.plan.command == "backfill" and result.reason not in _MAY_MEND:
                for root in case.roots:
                    self.progress.mark_done(root, self.model, case.incident_id, result.reason)
        return result

    def _follow(self, case: Case, entry: Entry) -> Result:
        try:
            return case.result(self.pipeline.follow(case, entry))
        except Halt as halt:
            return case.result(halt.reason, halt.detail)
        except StoppedError:
            return case.result(Reason.STOPPED)
        except SetupError as error:
            return self._give_up(case, error)
        except Exception as error:  # noqa: BLE001 - one bad thread stops no other
            return case.result(Reason.ERROR, describe(error))

    def _give_up(self, case: Case, error: SetupError) -> Result:
        self.fatal.append(error)
        self.stop.set()
        return case.result(Reason.STOPPED)

    def _open(self, incident_id: str) -> Entry:
        return Entry(self.store, incident_id, self.run_id, self.pipeline.settings.lease)
