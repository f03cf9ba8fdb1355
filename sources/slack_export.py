"""Reads a workspace from an export."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath

from afternote.chat import Channel, Root, Thread, ThreadRef, moment
from afternote.errors import GoneError, SetupError
from sources.channels import choose
from sources.export_files import ExportFiles
from sources.markup import Json
from sources.members import Members
from sources.threads import ThreadReader, is_root

_TS = re.compile(r"\d{1,11}\.\d+")


class SlackExport:
    def __init__(self, path: Path, url: str | None, pagerduty_ids: Iterable[str]) -> None:
        self.url = url
        self.warnings = set() if url else {"Notes have no link to Slack. For an export, set AFTERNOTE_SLACK_URL."}
        self._path = path
        self._files = files = ExportFiles(path)
        self._channels: dict[str, Channel] = {}
        self._folders: dict[str, list[PurePosixPath]] = defaultdict(list)
        for listing in files.channel_lists:
            for channel in files.read(listing, "id", "name"):
                self._channels[channel["id"]] = Channel(channel["id"], channel["name"])
                self._folders[channel["id"]].append(listing.parent / channel["name"])
        self._profiles: dict[str, Json] = {}
        users = (user for listing in files.user_lists for user in files.read(listing, "id"))
        self.members = Members(users, self._profiles.get)
        self._reader = ThreadReader(self.members, pagerduty_ids)
        self._lock = threading.Lock()
        self._loaded: dict[str, dict[str, dict[str, Json]]] = {}

    def channels(self, wanted: tuple[str, ...]) -> list[Channel]:
        known = list(self._channels.values())
        advice = "Check AFTERNOTE_CHANNELS or --channel."
        chosen = choose(wanted, known, where=f"The export {self._path}", advice=advice) if wanted else known
        empty = [channel for channel in chosen if not self._days(channel.id)]
        if empty and (wanted or empty == chosen):
            self.warnings.add(f"The export has no folder of messages for #{empty[0].name}. Is it complete?")
        return chosen

    def roots(self, channel: Channel, oldest: datetime | None, latest: datetime | None) -> Iterator[Root]:
        for ts, messages in self._threads(channel.id).items():
            if (oldest is None or oldest <= moment(ts)) and (latest is None or moment(ts) <= latest):
                yield self._reader.root(channel.id, _post(ts, messages))

    def thread(self, ref: ThreadRef) -> Thread:
        messages = self._threads(ref.channel).get(ref.ts, {})
        if ref.ts not in messages:
            raise GoneError("it is not in the export")
        post = _post(ref.ts, messages)
        if post["reply_count"] > len(messages) - 1:
            raise GoneError(f"the export has {len(messages) - 1} of its {post['reply_count']} replies")
        return self._reader.thread(ref.channel, post, messages.values())

    def _days(self, channel_id: str) -> list[PurePosixPath]:
        return [day for folder in self._folders.get(channel_id, []) for day in self._files.days(folder)]

    def _threads(self, channel_id: str) -> dict[str, dict[str, Json]]:
        with self._lock:
            if channel_id not in self._loaded:
                self._loaded[channel_id] = self._load(channel_id)
            return self._loaded[channel_id]

    def _load(self, channel_id: str) -> dict[str, dict[str, Json]]:
        """A reply sits in the file of its own day, in an unknown time zone, so only `ts` is trusted."""
        threads: dict[str, dict[str, Json]] = defaultdict(dict)
        for file in self._days(channel_id):
            for message in self._files.read(file, "ts"):
                root_ts = message["ts"] if is_root(message) else message["thread_ts"]
                if not (_TS.fullmatch(message["ts"]) and isinstance(root_ts, str) and _TS.fullmatch(root_ts)):
                    raise SetupError(f"The export {self._path}: {file} has a ts that is not a time. Export it again.")
                threads[root_ts][message["ts"]] = message
                if message.get("user") and message.get("user_profile"):
                    self._profiles[message["user"]] = message["user_profile"]
        return threads


def _post(ts: str, messages: dict[str, Json]) -> Json:
    """The root, with its counts brought up to the replies present: a root can be exported before them."""
    post = messages.get(ts, {"ts": ts, "subtype": "tombstone"})
    replies = [reply for reply in messages if reply != ts]
    if len(replies) > (post.get("reply_count") or 0):
        return post | {
            "reply_count": len(replies),
            "latest_reply": max(replies, key=float),
            "reply_users": [],
        }
    return {**post, "reply_count": post.get("reply_count") or 0}
