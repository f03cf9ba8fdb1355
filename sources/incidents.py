"""Reads incidents: from PagerDuty, or from Slack's cards where a preview has no PagerDuty credentials."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from afternote.chat import Card, Thread
from afternote.errors import GoneError, ServiceError
from afternote.incident import Incident, Note
from afternote.outcome import Halt, Reason
from afternote.tag import read_tag
from clients.pagerduty import Json, PagerDutyClient
from sources.markup import objects


class Lineage(NamedTuple):
    ids: tuple[str, ...]
    """The incident, and each that it was merged into in turn."""
    is_resolved: bool = True
    """Of the last. One that no longer exists has nothing more to come either."""


class Incidents(Protocol):
    def lineage(self, incident_id: str) -> Lineage: ...

    def read(self, incident_id: str, cards: Sequence[Card] = (), threads: Sequence[Thread] = ()) -> Incident: ...


class PagerDutyIncidents:
    def __init__(self, client: PagerDutyClient) -> None:
        self._client = client

    def lineage(self, incident_id: str) -> Lineage:
        chain = [incident_id]
        try:
            while target := _merge_target(incident := self._incident(chain[-1])):
                if target in chain:
                    raise ServiceError("PagerDuty: the incident's merges form a loop.")
                chain.append(target)
        except GoneError:
            return Lineage(tuple(chain))
        return Lineage(tuple(chain), incident.get("status") == "resolved")

    def read(self, incident_id: str, cards: Sequence[Card] = (), threads: Sequence[Thread] = ()) -> Incident:  # noqa: ARG002
        try:
            incident = self._incident(incident_id)
            merged_into = self.lineage(target).ids[-1] if (target := _merge_target(incident)) else None
            # Last, since a write may follow, and what people do to notes in between is lost.
            notes = self.notes(incident_id)
        except GoneError:
            raise Halt(Reason.INCIDENT_GONE) from None
        agents = [item.get("assignee") for item in objects(incident.get("assignments"))]
        agents += [item.get("acknowledger") for item in objects(incident.get("acknowledgements"))]
        agents.append(incident.get("last_status_change_by"))
        users = [agent for agent in objects(agents) if agent.get("type") in {"user", "user_reference"}]
        return Incident(
            id=incident_id,
            title=incident.get("title") or "",
            service=(incident.get("service") or {}).get("summary") or "",
            resolved=incident.get("status") == "resolved",
            notes=notes,
            merged_into=merged_into,
            status_since=incident.get("last_status_change_at") or "",
            names=frozenset(user["summary"] for user in users if user.get("summary")),
        )

    def notes(self, incident_id: str) -> tuple[Note, ...]:
        notes = self._client.notes(incident_id).get("notes")
        if not isinstance(notes, list):
            # Taken for "no notes", this would invite a second one.
            raise ServiceError("PagerDuty: the answer holds no list of notes. Check PAGERDUTY_API_URL.")
        notes = sorted(objects(notes), key=lambda note: (note.get("created_at") or "", note["id"]))
        return tuple(Note(note["id"], note.get("content") or "") for note in notes)

    def _incident(self, incident_id: str) -> Json:
        incident = self._client.incident(incident_id).get("incident")
        if not isinstance(incident, dict):
            raise ServiceError("PagerDuty: the answer holds no incident. Check PAGERDUTY_API_URL.")
        return incident


class CardIncidents:
    def lineage(self, incident_id: str) -> Lineage:
        return Lineage((incident_id,))

    def read(self, incident_id: str, cards: Sequence[Card] = (), threads: Sequence[Thread] = ()) -> Incident:
        cards = [*(thread.root.card for thread in threads), *cards]
        statuses = {*(card.resolved for card in cards), *(thread.resolved for thread in threads)}
        # An echo of our own note may have been reformatted, and would then pass for a person's edit.
        echoes = [note for thread in threads for note in thread.echoed_notes if not read_tag(note, incident_id)]
        return Incident(
            id=incident_id,
            title=next((card.title for card in cards if card.title), ""),
            service=next((card.service for card in cards if card.service), ""),
            resolved=True in statuses or False not in statuses,
            notes=tuple(Note("", echo) for echo in echoes),
            all_notes_listed=False,
        )


def _merge_target(incident: Json) -> str | None:
    target: str | None = ((incident.get("resolve_reason") or {}).get("incident") or {}).get("id")
    return target
