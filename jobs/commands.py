"""Turns a command's options into a plan, and launches it."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from afternote import config
from afternote.errors import SetupError
from afternote.report import Mode
from afternote.settings import Services, Settings
from jobs import arguments
from jobs.launch import launch
from jobs.plan import Plan, Shard

_SAMPLE = Path(__file__).parent / "sample"
_END_OF_SAMPLE_WEEK = datetime(2026, 11, 15, 22, tzinfo=UTC)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    dry_run: bool
    index_only: bool
    export: Path | None
    channels: tuple[str, ...]
    model: str | None
    reports: tuple[Path, ...]
    state: str | None
    config: Path | None
    lookback: str | None = None
    thread: str | None = None
    since: str | None = None
    until: str | None = None
    shard: str | None = None
    yes: bool = False

    @property
    def mode(self) -> Mode:
        return Mode.DRY_RUN if self.dry_run else Mode.INDEX_ONLY if self.index_only else Mode.WRITE


def demo(reports: tuple[Path, ...]) -> int:
    """Heeds no setting and no credential, so it cannot reach a real service or ledger."""
    plan = Plan(command="demo", mode=Mode.DRY_RUN, now=_END_OF_SAMPLE_WEEK, export=_SAMPLE, reports=reports)
    settings = Settings(model="extractive", slack_url="https://fernhollow-example.slack.com")
    return launch(lambda: (plan, settings, Services()), log_format="text")


def run(options: Options) -> int:
    ask = options.since is not None and options.mode is Mode.WRITE and not options.yes
    return launch(lambda: _prepare(options), ask=ask)


def _prepare(options: Options) -> tuple[Plan, Settings, Services]:
    if options.dry_run and options.index_only:
        raise SetupError("--dry-run and --index-only do different things. Choose one.")
    now = datetime.now(UTC)
    since, until = (None, None) if options.since is None else arguments.date_range(options.since, options.until, now)
    plan = Plan(
        command="backfill" if since else "run",
        mode=options.mode,
        now=now,
        export=options.export,
        thread=None if options.thread is None else arguments.thread(options.thread),
        since=since,
        until=until,
        shard=Shard() if options.shard is None else arguments.shard(options.shard),
        reports=options.reports,
    )
    flags = {name: getattr(options, name) for name in ("channels", "model", "state", "lookback")}
    return plan, *config.load(flags, os.environ, options.config)
