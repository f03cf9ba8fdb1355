"""Chooses and connects the adapters for a run. SDKs are imported late, since they are slow to load."""

import threading
from collections.abc import Iterator

from afternote.errors import SetupError
from afternote.report import Mode
from afternote.settings import Services, Settings
from clients.pagerduty import PagerDutyClient
from clients.pagerduty_auth import credentials
from jobs.plan import Plan
from ledger.ledger import FINDINGS, SPEND
from ledger.sqlite import SqliteStore
from ledger.store import PreviewStore, Store
from sinks.trace import Trace
from sources.slack_export import SlackExport
from sources.threads import Chat
from summarizers.base import Summarizer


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


def open_trace(settings: Settings, services: Services) -> Trace:
    if not (services.langfuse_base_url and services.langfuse_public_key and services.langfuse_secret_key):
        return Trace()
    from sinks.langfuse import LangfuseTrace

    return LangfuseTrace(
        services.langfuse_base_url,
        services.langfuse_public_key.get_secret_value(),
        services.langfuse_secret_key.get_secret_value(),
        transcripts=settings.trace_transcripts,
    )


def open_store(plan: Plan, settings: Settings) -> Store:
    store = SqliteStore(None if plan.command == "demo" else settings.state)
    return PreviewStore(store, kept=(FINDINGS, SPEND)) if plan.mode is Mode.DRY_RUN else store


def open_chat(plan: Plan, settings: Settings, services: Services, stop: threading.Event) -> Chat:
    if plan.export:
        return SlackExport(plan.export, settings.slack_url, settings.pagerduty_bot_ids)
    from clients.slack import SlackClient
    from sources.slack_api import SlackWorkspace

    token = services.slack_bot_token.get_secret_value() if services.slack_bot_token else ""
    client = SlackClient(token, services.slack_api_url, stop)
    return SlackWorkspace(client, settings.slack_url, settings.pagerduty_bot_ids)


def open_pagerduty(plan: Plan, services: Services, stop: threading.Event) -> PagerDutyClient | None:
    sign_in = credentials(services, write=plan.mode is Mode.WRITE)
    return PagerDutyClient(services, sign_in, stop) if sign_in else None


def open_summarizer(settings: Settings, services: Services, stop: threading.Event) -> Summarizer:
    if settings.model == "extractive":
        from summarizers.extractive import ExtractiveSummarizer

        return ExtractiveSummarizer()
    if settings.model and settings.model.startswith("openai:"):
        raise SetupError(f"The model {settings.model} is not supported. Use a Bedrock id or ARN, or extractive.")
    from clients.bedrock import BedrockClient
    from summarizers.bedrock import BedrockSummarizer
    from summarizers.pricing import Prices

    price_in, price_out = settings.price_input, settings.price_output
    prices = None if price_in is None or price_out is None else Prices(price_in, price_out)
    return BedrockSummarizer(BedrockClient(services, settings.workers, stop), settings.model, prices)
