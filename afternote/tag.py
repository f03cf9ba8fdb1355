"""The tag by which a run knows its own note, its revision, and whether a person has edited it."""

import hashlib
import re
from dataclasses import dataclass

PREFIX = "Resolution Note:"
_TAG = re.compile(r"\[AI\s+summary,\s+afternote\s+(?P<revision>[0-9a-f]{8})\.(?P<checksum>[0-9a-f]{4})\]")


@dataclass(frozen=True, slots=True)
class Tag:
    revision: str
    edited: bool


def sign(body: str, *, incident_id: str, revision: str, link: str | None) -> str:
    before, after = f"{body} [AI summary, afternote {revision}.", f"] {link}" if link else "]"
    return before + _checksum(incident_id, before + after) + after


def read_tag(content: str, incident_id: str) -> Tag | None:
    match = _TAG.search(content)
    if match is None:
        return None
    unsigned = content[: match.start("checksum")] + content[match.end("checksum") :]
    return Tag(match["revision"], edited=match["checksum"] != _checksum(incident_id, unsigned))


def _checksum(incident_id: str, text: str) -> str:
    return hashlib.sha256(" ".join([incident_id, *text.split()]).encode()).hexdigest()[:4]
