"""Report files: checked before the run spends anything, and saved after it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from afternote.errors import SetupError
from sinks.report_json import render_json
from sinks.report_pages import render_html, render_markdown

_Report = TypeVar("_Report")

REPORT_FORMATS = {".json": render_json, ".html": render_html, ".md": render_markdown}


def check_report_paths(paths: Iterable[Path], suffixes: Collection[str]) -> None:
    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise SetupError(f"--report {path}: the name must end in {' or '.join(suffixes)}.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            existed = path.exists()
            path.open("a").close()
            if not existed:
                path.unlink()
        except OSError as error:
            raise _unwritable(path, error) from None


def save_reports(report: _Report, paths: Iterable[Path], formats: Mapping[str, Callable[[_Report], str]]) -> None:
    for path in paths:
        try:
            path.write_text(formats[path.suffix.lower()](report), encoding="utf-8")
        except OSError as error:
            raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> SetupError:
    return SetupError(f"--report {path} cannot be written: {error.strerror}. Choose another place.")
