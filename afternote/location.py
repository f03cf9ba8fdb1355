"""Where a ledger is kept."""

import re
from dataclasses import dataclass
from pathlib import Path

_S3 = re.compile(r"s3://(?P<bucket>[a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(?:/(?P<prefix>[^\s\\]*))?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Bucket:
    name: str
    prefix: str

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".rstrip("/")


Location = Path | Bucket


def locate(value: object) -> Location:
    text = str(value).strip()
    if match := _S3.fullmatch(text):
        return Bucket(match["bucket"], "/".join(filter(None, (match["prefix"] or "").split("/"))))
    if "://" in text or text.lower().startswith(("s3:", "arn:")):
        raise ValueError("give the path of an SQLite file, or s3://BUCKET/PREFIX")
    return Path(text).expanduser()


def portable(path: Path) -> str:
    """A path that holds in any folder, without the name of the user whose home it is in."""
    whole = path.absolute()
    return str("~" / whole.relative_to(Path.home()) if whole.is_relative_to(Path.home()) else whole)
