"""Report files: checked before the run spends anything, and saved after it."""

from collections.abc import Callable
from pathlib import Path

from afternote.errors import SetupError
from afternote.report import Report
from sinks.report_json import render_json
from sinks.report_pages import render_html, render_markdown

_FORMATS: dict[str, Callable[[Report], str]] = {
    ".json": render_json,
    ".html": render_html,
    ".md": render_markdown,
}


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise SetupError(f"--report {path}: the name must end in {', '.join(_FORMATS)}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = path.exists()
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise _unwritable(path, error) from None


def save_report(report: Report, path: Path) -> None:
    try:
        path.write_text(_FORMATS[path.suffix.lower()](report), encoding="utf-8")
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> SetupError:
    return SetupError(f"--report {path} cannot be written: {error.strerror}. Choose another place.")
