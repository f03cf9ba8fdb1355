"""The command line. It imports the rest late, so that --help is instant."""

import atexit
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_Command = Callable[..., None]

_report = click.option(
    "--report",
    "reports",
    multiple=True,
    type=Path,
    metavar="FILE",
    help="Save a .html, .json or .md report. Repeatable.",
)
_config = click.option("--config", type=Path, metavar="FILE", help="The settings file. [default: ./afternote.toml]")
_PIPELINE_OPTIONS = (
    click.option("--dry-run", is_flag=True, help="Read and summarize for real, but write no note."),
    click.option("--index-only", is_flag=True, help="Summarize into the ledger, and write no note."),
    click.option("--export", type=Path, metavar="PATH", help="Read a Slack export, zip or folder, instead of Slack."),
    click.option("--channel", "channels", multiple=True, metavar="NAME", help="A channel's name or id. Repeatable."),
    click.option("--model", metavar="ID", help="A Bedrock id or ARN, openai:NAME or extractive. [default: Sonnet 4.6]"),
    _report,
    click.option("--state", metavar="FILE", help="The ledger. [default: in your data directory]"),
    _config,
)


def _pipeline_options(command: _Command) -> _Command:
    for option in reversed(_PIPELINE_OPTIONS):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="afternote")
def main() -> None:
    """Turn the Slack thread under a PagerDuty alert into a short, checked resolution note.

    Start with `afternote demo`, then `afternote run --dry-run --report report.html`.
    """
    # The SDKs' imports make objects that live as long as we do. Looking for garbage among them is slow and finds none.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@main.command()
@_report
def demo(reports: tuple[Path, ...]) -> None:
    """Preview notes for a fictional week. Needs no credentials or network."""
    from jobs import commands

    sys.exit(commands.demo(reports))


@main.command()
@_pipeline_options
@click.option("--lookback", metavar="DURATION", help="How far back to look for alerts. [default: 7d]")
@click.option("--thread", metavar="PERMALINK", help="Do only this thread's incident.")
def run(**options: Any) -> None:
    """The daily job: write or update the note of each recent incident."""
    from jobs import commands

    sys.exit(commands.run(commands.Options(**options)))


@main.command()
@click.option("--since", required=True, metavar="DATE", help="The first day, as YYYY-MM-DD in UTC.")
@click.option("--until", metavar="DATE", help="The last day, included. [default: today]")
@click.option("--shard", metavar="I/N", help="Do part I of N, counted from 0.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before writing.")
@_pipeline_options
def backfill(**options: Any) -> None:
    """The same over a range of dates. Resumes where it stopped."""
    from jobs import commands

    sys.exit(commands.run(commands.Options(**options)))


@main.command("eval")
@click.argument("file", required=False, type=Path)
@click.option("--model", "models", multiple=True, metavar="ID", help="As for run. Repeat it to compare several.")
@click.option("--report", "reports", multiple=True, type=Path, metavar="FILE", help="Save .html or .json. Repeatable.")
@_config
def evaluate(file: Path | None, models: tuple[str, ...], reports: tuple[Path, ...], config: Path | None) -> None:
    """Measure summarizers on labelled threads.

    FILE holds your own threads, one JSON object to a line. Without it, the bundled fictional ones are used.
    """
    from jobs import commands

    sys.exit(commands.evaluate(file, models, reports, config))
