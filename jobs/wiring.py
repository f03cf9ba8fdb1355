"""Chooses and connects the adapters for a run. SDKs are imported late, since they are slow to load."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from afternote.errors import SetupError
from afternote.outcome import Reason
from afternote.report import Mode
from afternote.settings import Services, Settings
from clients.openai import OpenAIClient
from clients.pagerduty import PagerDutyClient
from clients.pagerduty_auth import credentials
from filters.scrub import Scrubber
from jobs.allowance import Allowance
from jobs.analyst import Analyst
from jobs.delivery import Delivery
from jobs.pipeline import Pipeline
from jobs.plan import Plan
from jobs.reader import Reader
from jobs.session import Run, Session
from jobs.sweep import Sweep
from jobs.worker import Worker
from ledger.ledger import FINDINGS, SPEND, Ledger
from ledger.progress import Progress
from ledger.sqlite import SqliteStore
from ledger.store import PreviewStore, Store
from sinks.notes import NoteWriter
from sources.incidents import CardIncidents, PagerDutyIncidents
from sources.slack_export import SlackExport
from sources.threads import Chat
from summarizers import openai
from summarizers.base import Summarizer
from summarizers.extractive import ExtractiveSummarizer
from summarizers.model import ModelSummarizer
from summarizers.pricing import Prices


def require_settings(plan: Plan, settings: Settings, services: Services) -> None:
    if problems := list(_missing(plan, settings, services)):
        raise SetupError("\n".join(problems))


def _missing(plan: Plan, settings: Settings, services: Services) -> Iterator[str]:
    if plan.export is None and services.slack_bot_token is None:
        yield "SLACK_BOT_TOKEN is not set. Set it to the app's token, or read an export with --export."
    if plan.export is None and plan.thread is None and not settings.channels:
        yield "No channel is chosen. Set AFTERNOTE_CHANNELS, or pass --channel."
    if plan.mode is Mode.WRITE and credentials(services, write=True) is None:
        yield (
            "PagerDuty's credentials are not set. Set PAGERDUTY_CLIENT_ID, PAGERDUTY_CLIENT_SECRET and "
            "PAGERDUTY_SUBDOMAIN, or PAGERDUTY_API_TOKEN. --dry-run needs neither."
        )
    if plan.mode is Mode.WRITE and services.pagerduty_from_email is None:
        yield "PAGERDUTY_FROM_EMAIL is not set. Set it to the PagerDuty user who will be the notes' author."


@dataclass(frozen=True, slots=True)
class Parts:
    sweep: Sweep
    worker: Worker
    summarizer: Summarizer
    pagerduty: PagerDutyClient | None


def assemble(plan: Plan, session: Session, run: Run) -> Parts:
    settings, services, stop, trace = session.settings, session.services, session.stop, run.trace
    summarizer = open_summarizer(settings.model, session)
    store = _open_store(plan, settings)
    chat = _open_chat(plan, settings, services, stop)
    sign_in = credentials(services, write=plan.mode is Mode.WRITE)
    pagerduty = PagerDutyClient(services, sign_in, stop) if sign_in else None
    incidents = PagerDutyIncidents(pagerduty) if pagerduty else CardIncidents()
    writer = NoteWriter(pagerduty, incidents.notes) if pagerduty and plan.mode is Mode.WRITE else None
    ledger = Ledger(store)
    progress = Progress(ledger, plan.track)
    scrubber = Scrubber.for_workspace(chat.members.names(), keep=settings.keep_words, patterns=settings.scrub_patterns)
    reader = Reader(summarizer, trace, Allowance(settings.max_cost_usd, Reason.COST_CAP))
    sweep = Sweep(
        plan=plan,
        settings=settings,
        chat=chat,
        channels=chat.channels((plan.thread.channel,) if plan.thread else settings.channels),
        incidents=incidents,
        scrubber=scrubber,
        progress=progress,
        model=summarizer.name,
    )
    pipeline = Pipeline(
        plan=plan,
        settings=settings,
        chat=chat,
        incidents=incidents,
        scrubber=scrubber,
        analyst=Analyst(reader, ledger, settings, run.id),
        delivery=Delivery(writer, incidents, trace) if writer else None,
        notes_left=Allowance(settings.max_notes, Reason.NOTE_CAP),
    )
    worker = Worker(
        pipeline=pipeline, store=store, progress=progress, trace=trace, stop=stop, run_id=run.id, model=summarizer.name
    )
    return Parts(sweep, worker, summarizer, pagerduty)


def _open_store(plan: Plan, settings: Settings) -> Store:
    store = SqliteStore(None if plan.command == "demo" else settings.state)
    return PreviewStore(store, kept=(FINDINGS, SPEND)) if plan.mode is Mode.DRY_RUN else store


def _open_chat(plan: Plan, settings: Settings, services: Services, stop: threading.Event) -> Chat:
    if plan.export:
        return SlackExport(plan.export, settings.slack_url, settings.pagerduty_bot_ids)
    from clients.slack import SlackClient
    from sources.slack_api import SlackWorkspace

    token = services.slack_bot_token.get_secret_value() if services.slack_bot_token else ""
    client = SlackClient(token, services.slack_api_url, stop)
    return SlackWorkspace(client, settings.slack_url, settings.pagerduty_bot_ids)


def open_summarizer(name: str | None, session: Session) -> Summarizer:
    settings, services, stop = session.settings, session.services, session.stop
    if name == ExtractiveSummarizer.name:
        return ExtractiveSummarizer()
    price_in, price_out = settings.price_input, settings.price_output
    prices = None if price_in is None or price_out is None else Prices(price_in, price_out)
    if name and name.startswith(openai.PREFIX):
        return ModelSummarizer(openai.OpenAIModel(OpenAIClient(services, stop), name), prices)
    from clients.bedrock import BedrockClient
    from summarizers.bedrock import BedrockModel

    return ModelSummarizer(BedrockModel(BedrockClient(services, settings.workers, stop), name), prices)
