"""One incident's path, from its threads to its note."""

from dataclasses import dataclass

from afternote.chat import Thread
from afternote.errors import GoneError
from afternote.incident import Incident
from afternote.outcome import Halt, Reason, Stage
from afternote.report import Mode
from afternote.settings import Settings
from afternote.tag import read_tag
from filters import select
from filters.compare import Reading, leave_alone, our_note
from filters.compose import compose, not_worth_a_note, why_not
from filters.condense import one_line, scrubber_for
from filters.scrub import Scrubber
from jobs.allowance import Allowance
from jobs.analyst import Analyst
from jobs.case import Case
from jobs.delivery import Delivery, remember, written
from jobs.plan import Plan
from ledger.entry import Entry
from sources.incidents import Incidents
from sources.threads import Chat


@dataclass(frozen=True, slots=True, kw_only=True)
class Pipeline:
    plan: Plan
    settings: Settings
    chat: Chat
    incidents: Incidents
    scrubber: Scrubber
    analyst: Analyst
    delivery: Delivery | None
    """None in a dry run and when only indexing, which therefore cannot write."""
    notes_left: Allowance

    def follow(self, case: Case, entry: Entry) -> Reason:
        """The sweep has found the incident's cards and grouped them. These are the other steps."""
        threads = self._read_threads(case, entry)
        if reason := select.nothing_said(threads):
            return reason
        entry.change(threads=tuple(thread.root.ref for thread in threads if thread.messages))

        incident = self.incidents.read(case.incident_id, [root.card for root in case.roots], threads)
        scrub = scrubber_for(incident, threads, self.scrubber)
        case.title, case.service = one_line(incident.title, scrub), one_line(incident.service, scrub)
        if reason := select.unsettled(incident, threads, self.plan.now - self.settings.quiet_for):
            return reason

        reading = Reading.of(threads, live=self.plan.export is None)
        case.revision = reading.revision
        _adopt_note(incident, entry, reading)
        case.summary = known = self.analyst.recall(case, scrub)
        if reason := leave_alone(incident, reading, written(entry)):
            return reason

        with self.notes_left.reserve(1 if self.delivery else 0) as spend:
            if case.summary is None:
                entry.hold()
                case.summary = self.analyst.study(case, entry, incident, threads, scrub)
            if reason := not_worth_a_note(case.summary):
                raise Halt(reason, why_not(case.summary))
            draft = compose(
                case.summary, incident_id=incident.id, revision=reading.revision, workspace_url=self.chat.url
            )
            if self.delivery:
                spend(1)
                reason = self.delivery.deliver(incident, entry, reading, draft.text)
            elif self.plan.mode is Mode.INDEX_ONLY:
                reason = Reason.ALREADY_INDEXED if known else Reason.INDEXED
            else:
                reason = Reason.WOULD_REPLACE if our_note(incident) else Reason.WOULD_CREATE
        case.draft = draft if reason.reached is Stage.NOTED else None
        return reason

    def _read_threads(self, case: Case, entry: Entry) -> list[Thread]:
        """Every thread ever recorded for the incident, so that a narrow run never narrows the note."""
        try:
            return [self.chat.thread(ref) for ref in sorted(case.threads.union(entry.record.threads))]
        except GoneError as error:
            raise Halt(Reason.THREAD_GONE, str(error)) from None


def _adopt_note(incident: Incident, entry: Entry, reading: Reading) -> None:
    """Mends a ledger that was lost, or that never heard how a write ended."""
    note = our_note(incident)
    tag = read_tag(note.content, incident.id) if note else None
    if note and tag and tag.revision == reading.revision:
        remember(entry, note.id, reading)
    elif note:
        entry.change(note_id=note.id)
