"""The last step: create our note or update it in place, and remember that."""

from dataclasses import replace

from afternote.errors import UnknownOutcomeError
from afternote.incident import Incident
from afternote.outcome import Reason
from afternote.transcript import Scrubbed
from filters.compare import Reading, Written, leave_alone, our_note
from ledger.entry import Entry
from sinks.notes import NoteWriter
from sinks.trace import Trace
from sources.incidents import Incidents


def written(entry: Entry) -> Written:
    record = entry.record
    return Written(record.note_id, record.revision, record.gist, record.newest_ts)


def remember(entry: Entry, note_id: str, reading: Reading) -> None:
    entry.change(note_id=note_id, revision=reading.revision, gist=reading.gist, newest_ts=reading.newest_ts)


class Delivery:
    def __init__(self, writer: NoteWriter, incidents: Incidents, trace: Trace) -> None:
        self._writer = writer
        self._incidents = incidents
        self._trace = trace

    def deliver(self, incident: Incident, entry: Entry, reading: Reading, text: Scrubbed) -> Reason:
        # The model took its time, in which a person or another run may have written.
        incident = replace(incident, notes=self._incidents.notes(incident.id))
        if reason := leave_alone(incident, reading, written(entry)):
            return reason
        old = our_note(incident)
        with self._trace.span("pagerduty write", {"incident_id": incident.id, "note": text}) as span:
            try:
                if old:
                    note_id = self._writer.update(incident.id, old, text, entry.hold)
                else:
                    note_id = self._writer.create(incident.id, text, entry.hold)
            except UnknownOutcomeError:
                entry.write_in_doubt = True
                raise
            remember(entry, note_id, reading)
            reason = Reason.REPLACED if old else Reason.CREATED
            span.output = {"note_id": note_id, "outcome": reason.outcome}
        return reason
