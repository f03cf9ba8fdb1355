"""Sets what the threads say now against the notes that the incident has."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from afternote.chat import Message, Thread
from afternote.incident import Incident, Note
from afternote.outcome import Reason
from afternote.tag import read_tag
from filters.chatter import is_chatter, name_words

_OWN_NOTE_WORDS = 12
_RESOLUTION = re.compile(r"\W*Resolution Note\W", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reading:
    revision: str
    """A digest of people's messages. Its recipe is part of the tag's format, and cannot change."""
    gist: str
    """The same without the chatter, so that a late "thanks" costs nothing."""
    earlier: frozenset[str]
    """The revisions that the threads passed through as they grew."""
    newest_ts: str
    live: bool

    @classmethod
    def of(cls, threads: Sequence[Thread], *, live: bool) -> "Reading":
        names = frozenset().union(*map(name_words, threads))
        messages = sorted((message for thread in threads for message in thread.messages), key=lambda m: (m.ts, m.text))
        *earlier, revision = _digests(messages)
        *_, gist = _digests(message for message in messages if not is_chatter(message.text, names))
        return cls(revision, gist, frozenset(earlier), messages[-1].ts, live)


@dataclass(frozen=True, slots=True)
class Written:
    """What the ledger remembers of our note."""

    note_id: str | None = None
    revision: str | None = None
    gist: str | None = None
    newest_ts: str | None = None


def our_note(incident: Incident) -> Note | None:
    return next((note for note in incident.notes if read_tag(note.content, incident.id)), None)


def leave_alone(incident: Incident, reading: Reading, written: Written) -> Reason | None:
    """Why the incident needs nothing from us, if that is so."""
    tags = {note.id: read_tag(note.content, incident.id) for note in incident.notes}
    ours = [tag for tag in tags.values() if tag]
    if any(tag.edited for tag in ours) or (written.note_id in tags and not tags[written.note_id]):
        return Reason.NOTE_EDITED
    if any(not tags[note.id] and _is_an_answer(note, incident.title) for note in incident.notes):
        return Reason.OWN_NOTE
    if not ours and not incident.all_notes_listed:
        return Reason.UP_TO_DATE if written.gist == reading.gist else None
    if not ours:
        return Reason.NOTE_DELETED if written.note_id else None

    revision = ours[0].revision
    remembered = written if written.revision == revision else Written()
    if revision == reading.revision or remembered.gist == reading.gist:
        return Reason.UP_TO_DATE
    if revision in reading.earlier:
        return None
    # The threads have not simply grown. Only a ledger that knows the note's threads can tell an edited message
    # from a narrower reading, and an export, which may be of any age, must also be newer.
    is_current = remembered.newest_ts is not None and (reading.live or reading.newest_ts > remembered.newest_ts)
    return None if is_current else Reason.OLDER_READING


def _is_an_answer(note: Note, title: str) -> bool:
    prefix = _RESOLUTION.match(note.content)
    if prefix is None:
        return False
    text = " ".join(note.content[prefix.end() :].casefold().split()).replace(" ".join(title.casefold().split()), "")
    return sum(any(map(str.isalnum, word)) for word in text.split()) >= _OWN_NOTE_WORDS


def _digests(messages: Iterable[Message]) -> Iterator[str]:
    digest = hashlib.sha256()
    yield digest.hexdigest()[:8]
    for message in messages:
        digest.update(f"{message.ts} {' '.join(message.text.split())}\n".encode(errors="replace"))
        yield digest.hexdigest()[:8]
