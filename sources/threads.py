"""Builds roots and threads from Slack's messages, alike for the Web API and for an export."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Protocol

from afternote.chat import Card, Channel, Message, Poster, Root, Thread, ThreadRef
from sources import cards
from sources.markup import MENTION, Json, message_text
from sources.members import Members, read_member

_PAGERDUTY_APPS = {"A1FKYAUUX", "A0238CWMJDB"}
_SPOKEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}


class Chat(Protocol):
    url: str | None
    members: Members
    warnings: set[str]

    def channels(self, wanted: tuple[str, ...]) -> list[Channel]: ...

    def roots(self, channel: Channel, oldest: datetime | None, latest: datetime | None) -> Iterator[Root]: ...

    def thread(self, ref: ThreadRef) -> Thread:
        """The whole thread, or an error: never a part of it."""


def is_root(message: Json) -> bool:
    return message.get("thread_ts") in {None, message["ts"]}


class ThreadReader:
    def __init__(self, members: Members, pagerduty_ids: Iterable[str]) -> None:
        self._members = members
        self._pagerduty_ids = _PAGERDUTY_APPS | set(pagerduty_ids)

    def root(self, channel: str, post: Json) -> Root:
        if post.get("subtype") == "tombstone":
            poster, card = Poster.DELETED, Card()
        elif self._is_pagerduty(post):
            poster, card = Poster.PAGERDUTY, cards.read_card(post)
        else:
            poster, card = Poster.OTHER, Card(cards.read_card(post).incident_ids)
        # Slack lists at most five repliers, and gives their number apart.
        repliers = [self._members.listed(user) for user in post.get("reply_users") or []]
        all_listed = bool(repliers) and len(repliers) == post.get("reply_users_count")
        return Root(
            ref=ThreadRef(channel=channel, ts=post["ts"]),
            poster=poster,
            card=card,
            reply_count=post.get("reply_count") or 0,
            latest_reply=post.get("latest_reply") or "",
            only_bots_replied=all_listed and all(member and member.is_bot for member in repliers),
        )

    def thread(self, channel: str, post: Json, replies: Iterable[Json]) -> Thread:
        # Slack repeats the parent on every page, and the pages' order is not promised.
        unique = {reply["ts"]: reply for reply in replies if reply["ts"] != post["ts"]}
        root = self.root(channel, post)
        messages: list[Message] = []
        names = set(cards.people_named(message_text(post).partition("\n")[2]))
        notices: list[str] = []
        for ts, reply in sorted(unique.items(), key=lambda item: float(item[0])):
            text = message_text(reply)
            if self._is_pagerduty(reply):
                notices.append(text)
                names.update(cards.people_named(text))
            elif text and self._is_person(reply):
                messages.append(Message(ts, reply["user"], text))
                names |= self._names_in(reply, text)
        statuses = [status for notice in notices if (status := cards.status(notice)) is not None]
        return Thread(
            root=root,
            messages=tuple(messages),
            names=frozenset(names),
            echoed_notes=tuple(filter(None, map(cards.echoed_note, notices))),
            resolved=statuses[-1] if statuses else None,
        )

    def _is_pagerduty(self, message: Json) -> bool:
        """Never by `username`, which any webhook can set."""
        app_id = message.get("app_id") or (message.get("bot_profile") or {}).get("app_id")
        if self._pagerduty_ids & {app_id, message.get("bot_id"), message.get("user")}:
            return True
        member = self._members.listed(message.get("user") or "")
        return member is not None and member.is_pagerduty

    def _is_person(self, message: Json) -> bool:
        """A person who posts through an app has a `bot_id` too, so the directory decides."""
        user = message.get("user")
        if not user or user == "USLACKBOT" or message.get("subtype") not in _SPOKEN:
            return False
        member = self._members.find(user)
        return not member.is_bot if member else "bot_id" not in message

    def _names_in(self, message: Json, text: str) -> set[str]:
        members = [self._members.find(user) for user in [message["user"], *MENTION.findall(text)]]
        members[0] = members[0] or read_member(message.get("user_profile") or {})
        return {name for member in members if member and not member.is_bot for name in member.names}
