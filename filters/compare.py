"""Sets what the threads say now against the notes that the incident has."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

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
    retracted: bool = False
    sent: Mapping[str, str] = field(default_factory=dict)


def our_note(incident: Incident) -> Note | None:
    return next((note for note in incident.notes if read_tag(note.content, incident.id)), None)


def unedited_notes(incident: Incident) -> list[Note]:
    return [note for note in incident.notes if (tag := read_tag(note.content, incident.id)) and not tag.edited]


def is_edited(incident: Incident, written: Written) -> bool:
    """Where an edit took the tag away too, only the ledger knows that the note was ours."""
    unedited = unedited_notes(incident)
    others = (note for note in incident.notes if note not in unedited)
    return any(note.id == written.note_id or read_tag(note.content, incident.id) for note in others)


def duplicates(incident: Incident, written: Written) -> list[Note]:
    """Of several notes of ours, the edited ones stay, or else the oldest."""
    return unedited_notes(incident)[0 if is_edited(incident, written) else 1 :]


def leave_alone(incident: Incident, reading: Reading, written: Written, *, afresh: bool = False) -> Reason | None:
    """Why the incident needs nothing from us, if that is so. `afresh`, being up to date is no reason."""
    if reason := _out_of_our_hands(incident, written):
        return reason
    note = our_note(incident)
    tag = read_tag(note.content, incident.id) if note else None
    if tag is None and not incident.all_notes_listed:
        return Reason.UP_TO_DATE if written.gist == reading.gist and not afresh else None
    if tag is None:
        return Reason.NOTE_DELETED if written.note_id else None

    revision = tag.revision
    remembered = written if written.revision == revision else Written()
    if revision == reading.revision or remembered.gist == reading.gist:
        return None if afresh else Reason.UP_TO_DATE
    if revision in reading.earlier:
        return None
    # The threads have not simply grown. Only a ledger that knows the note's threads can tell an edited message
    # from a narrower reading, and an export, which may be of any age, must also be newer.
    newest_ts = remembered.newest_ts or written.sent.get(revision)
    is_current = newest_ts is not None and (reading.live or reading.newest_ts > newest_ts)
    return None if is_current else Reason.OLDER_READING


def _out_of_our_hands(incident: Incident, written: Written) -> Reason | None:
    if is_edited(incident, written):
        return Reason.NOTE_EDITED
    if written.retracted:
        return Reason.NOTE_RETRACTED
    theirs = (note for note in incident.notes if not read_tag(note.content, incident.id))
    return Reason.OWN_NOTE if any(_is_an_answer(note, incident.title) for note in theirs) else None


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
