"""The JSON files of a Slack export, in a folder or a zip."""

import io
import json
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from afternote.errors import SetupError
from sources.markup import Json

_LARGEST_FILE = 512 * 2**20
_CHANNEL_LISTS = ("channels.json", "groups.json")
_USER_LISTS = ("users.json", "org_users.json")
_AGAIN = "Export or download it again."

_Opener = Callable[[], IO[bytes]]


class ExportFiles:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: dict[PurePosixPath, tuple[int, _Opener]] = {}
        self._folders: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for name, size, opener in _entries(path):
            # macOS decomposes accents in names, and Windows tools write backslashes.
            file = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
            if file.suffix == ".json" and not file.name.startswith("._"):
                self._files[file] = size, opener
                self._folders[file.parent].append(file)
        self.channel_lists = self._find(_CHANNEL_LISTS)
        self.user_lists = self._find(_USER_LISTS)

    def days(self, folder: PurePosixPath) -> list[PurePosixPath]:
        return sorted(file for file in self._folders.get(folder, []) if file.stem[:4].isdecimal())

    def read(self, file: PurePosixPath, *required: str) -> list[Json]:
        """A list of objects, each of which has a string under every `required` key."""
        size, opener = self._files[file]
        where = f"The export {self._path}: {file}"
        if size > _LARGEST_FILE:
            raise SetupError(f"{where} is over the limit of {_LARGEST_FILE >> 20} MiB for one file.")
        try:
            with opener() as stream:
                items = json.load(stream)
        except json.JSONDecodeError as error:
            raise SetupError(f"{where} is not valid JSON at line {error.lineno}. {_AGAIN}") from None
        except UnicodeDecodeError:
            raise SetupError(f"{where} is not UTF-8 text. {_AGAIN}") from None
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise SetupError(
                f"{where} is damaged, encrypted or unreadable ({type(error).__name__}). {_AGAIN}"
            ) from None
        if not isinstance(items, list):
            raise SetupError(f"{where} is not a list, as it is in Slack's exports. {_AGAIN}")
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict) or not all(isinstance(item.get(key), str) for key in required):
                raise SetupError(f"{where} has no {' or '.join(required)} text in entry {number}. {_AGAIN}")
        return items

    def _find(self, names: tuple[str, ...]) -> list[PurePosixPath]:
        """At any depth: people zip the folder around an export, and Enterprise Grid nests its teams."""
        found = sorted(file for file in self._files if file.name in names)
        if not found:
            raise SetupError(
                f"{self._path} is not a whole Slack export: it has no {names[0]}. "
                "Give --export the zip from Slack, or the folder that it unpacks to."
            )
        return found


def _entries(path: Path) -> list[tuple[str, int, _Opener]]:
    try:
        if path.is_dir():
            return [
                (file.relative_to(path).as_posix(), file.stat().st_size, partial(io.FileIO, file))
                for file in path.rglob("*.json")
            ]
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot read the export {path}: {error.strerror}. Check --export.") from None
    except (zipfile.BadZipFile, UnicodeDecodeError):
        raise SetupError(f"The export {path} is not a folder or a whole zip file. {_AGAIN}") from None
    return [(info.filename, info.file_size, partial(archive.open, info)) for info in archive.infolist()]
