"""Writes our note to PagerDuty."""

import time
from collections.abc import Callable, Iterable

from afternote.errors import AfternoteError, RefusedError, UnknownOutcomeError
from afternote.incident import Note
from afternote.outcome import Halt, Reason
from afternote.tag import read_tag
from afternote.transcript import Scrubbed
from clients.pagerduty import Fence, PagerDutyClient

_SETTLE_SECONDS = 2


class NoteWriter:
    def __init__(self, client: PagerDutyClient, list_notes: Callable[[str], Iterable[Note]]) -> None:
        self._client = client
        self._list_notes = list_notes

    def create(self, incident_id: str, text: Scrubbed, fence: Fence) -> str:
        """Gives the note's id, or raises UnknownOutcomeError if it cannot tell whether the note exists."""
        try:
            note = self._client.create_note(incident_id, text, fence).get("note")
        except UnknownOutcomeError as doubt:
            return self._look_for_note(incident_id, str(doubt))
        if isinstance(note, dict) and note.get("id"):
            return str(note["id"])
        return self._look_for_note(incident_id, "PagerDuty accepted the note but gave no id.")

    def update(self, incident_id: str, note: Note, text: Scrubbed, fence: Fence) -> str:
        tag = read_tag(note.content, incident_id)
        if tag is None or tag.edited:
            raise Halt(Reason.NOTE_EDITED)
        try:
            self._client.update_note(incident_id, note.id, text, fence)
        except RefusedError as refusal:
            raise Halt(Reason.UPDATE_REFUSED, str(refusal)) from None
        return note.id

    def _look_for_note(self, incident_id: str, doubt: str) -> str:
        time.sleep(_SETTLE_SECONDS)
        unknown = UnknownOutcomeError(f"{doubt} The note is not listed; a run after the lease expires looks again.")
        try:
            notes = self._list_notes(incident_id)
        except AfternoteError:
            raise unknown from None
        for note in notes:
            if read_tag(note.content, incident_id):
                return note.id
        raise unknown
