"""Reads a live workspace."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from afternote.chat import Channel, Root, Thread, ThreadRef
from afternote.errors import GoneError, OverLimitError, ServiceError, SetupError
from clients.slack import MissingScopeError, NotInChannelError, SlackClient, TooDeepError
from sources.channels import CHANNEL_ID, choose
from sources.fields import is_dated, is_root, object_at
from sources.markup import Json, printable, text_at
from sources.members import Members
from sources.sizes import within_limits
from sources.threads import ThreadReader

_LOOKS_LIKE_AN_ID = re.compile(r"[CG][A-Z0-9]{2,}")
_PAGE = 999
_PAGE_OF_DISTRIBUTED_APPS = 15


class SlackWorkspace:
    def __init__(self, client: SlackClient, url: str | None, pagerduty_ids: Iterable[str]) -> None:
        self._client = client
        own_url = text_at(client.call("auth.test"), "url")
        self.url: str | None = url or own_url or None
        self.warnings: set[str] = set()
        users = (user for page in client.pages("users.list", "members", limit=200) for user in page["members"])
        self.members = Members(users, self._find_guest)
        self._reader = ThreadReader(self.members, pagerduty_ids)

    def channels(self, wanted: tuple[str, ...]) -> list[Channel]:
        # Listing a large workspace is slow and needs a scope of its own, so ids are taken as they are.
        by_id = [Channel(name, name) for name in wanted if _LOOKS_LIKE_AN_ID.fullmatch(name)]
        if len(by_id) == len(wanted):
            return by_id
        try:
            known = self._list("public_channel,private_channel")
        except MissingScopeError:
            known = self._list("public_channel")
        advice = "Check AFTERNOTE_CHANNELS or --channel. In a private channel, run /invite @afternote first."
        return choose(wanted, by_id + known, where="Slack", advice=advice)

    def roots(self, channel: Channel, oldest: datetime | None, latest: datetime | None) -> Iterator[Root]:
        bounds = {"oldest": oldest, "latest": latest}
        window = {name: f"{max(bound.timestamp(), 0):.6f}" for name, bound in bounds.items() if bound}
        try:
            for post in self._messages("conversations.history", channel=channel.id, inclusive="true", **window):
                if not is_dated(post):
                    self.warnings.add(f"Slack sent a post in #{channel.name} whose ts is not a time. It was left out.")
                elif is_root(post):
                    yield self._reader.root(channel.id, post)
        except NotInChannelError:
            raise SetupError(f"Slack: the bot is not in #{channel.name}. Run /invite @afternote there.") from None
        except GoneError:
            raise SetupError(
                f"Slack has no channel {channel.name} that the bot can see. Check AFTERNOTE_CHANNELS or "
                "--channel. In a private channel, run /invite @afternote first."
            ) from None

    def thread(self, ref: ThreadRef) -> Thread:
        messages = self._whole(ref)
        if not is_root(messages[ref.ts]):
            ref = ThreadRef(channel=ref.channel, ts=messages[ref.ts]["thread_ts"])
            messages = self._whole(ref)
        return self._reader.thread(ref.channel, messages[ref.ts], messages.values())

    def _whole(self, ref: ThreadRef) -> dict[str, Json]:
        sent = self._messages("conversations.replies", channel=ref.channel, ts=ref.ts)
        try:
            messages = within_limits(ref.ts, map(_dated, sent))
        except TooDeepError as error:
            raise OverLimitError(str(error)) from None
        if ref.ts not in messages:
            raise GoneError("Slack: the thread came without its first post.")
        return messages

    def _messages(self, method: str, **params: str) -> Iterator[Json]:
        for page in self._client.pages(method, "messages", limit=_PAGE, **params):
            if page.get("has_more") and len(page["messages"]) == _PAGE_OF_DISTRIBUTED_APPS:
                self.warnings.add(
                    "Slack sent 15 messages to a page, as it does for distributed apps, which it also holds to "
                    "one call a minute. Create an internal app from cron/slack-app-manifest.yaml."
                )
            yield from page["messages"]

    def _list(self, types: str) -> list[Channel]:
        pages = self._client.pages("conversations.list", "channels", types=types, limit=_PAGE)
        listed = (entry for page in pages for entry in page["channels"])
        channels = (Channel(text_at(entry, "id"), printable(text_at(entry, "name"))) for entry in listed)
        return [channel for channel in channels if CHANNEL_ID.fullmatch(channel.id)]

    def _find_guest(self, user_id: str) -> Json | None:
        try:
            return object_at(self._client.call("users.info", user=user_id), "user")
        except GoneError:
            return None


def _dated(message: Json) -> Json:
    if not is_dated(message):
        raise ServiceError("Slack: the thread has a message whose ts is not a time.")
    return message
