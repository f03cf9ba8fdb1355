"""A whole run: initialize, fetch and filter, summarize, report."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, datetime

import structlog

from afternote.chat import Channel
from afternote.outcome import Outcome, Reason
from afternote.report import Mode, Report, Result
from afternote.settings import Services, Settings
from filters.scrub import Scrubber
from jobs import wiring
from jobs.allowance import Allowance
from jobs.analyst import Analyst
from jobs.case import Case
from jobs.delivery import Delivery
from jobs.pipeline import Pipeline
from jobs.plan import Plan
from jobs.sweep import Haul, Sweep
from jobs.worker import Worker
from ledger.ledger import Ledger
from ledger.progress import Progress
from sinks.console import Console
from sinks.notes import NoteWriter
from sinks.report_files import check_report_path, save_report
from sinks.trace import Trace
from sources.incidents import CardIncidents, PagerDutyIncidents


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    plan: Plan
    settings: Settings
    services: Services
    console: Console
    stop: threading.Event
    approve: Callable[[int], bool]
    """Asked with the number of incidents, before any is worked on."""

    def perform(self) -> bool:
        """Says whether every channel and thread could be dealt with."""
        wiring.require_settings(self.plan, self.settings, self.services)
        for path in self.plan.reports:
            check_report_path(path)
        started = datetime.now(UTC)
        run_id = f"{started:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
        structlog.contextvars.bind_contextvars(run_id=run_id)
        trace = wiring.open_trace(self.settings, self.services)
        try:
            with (
                trace.run(run_id, [self.plan.command, self.plan.mode]),
                ThreadPoolExecutor(self.settings.workers) as pool,
            ):
                return self._phases(run_id, started, trace, pool)
        finally:
            if warning := trace.close():
                self.console.warning(warning)

    def _phases(self, run_id: str, started: datetime, trace: Trace, pool: Executor) -> bool:
        with trace.span("initialize"), self.console.progress("Connecting"):
            sweep, worker, version = self._assemble(run_id, trace)

        with trace.span("fetch and filter") as span, self.console.progress("Finding alerts") as tick:
            haul = sweep.gather(pool, tick)
            span.output = {"incidents": len(haul.cases), "set_aside": len(haul.settled)}
        if haul.cases and not self.approve(len(haul.cases)):
            self.console.info("Nothing was written.")
            return True

        self._mark_sweep(sweep.progress, haul.swept, finished=False)
        with trace.span("summarize"):
            results = self._work(worker, haul.cases, pool)
        self._mark_sweep(sweep.progress, haul.swept, finished=not self.stop.is_set())

        with trace.span("report") as span:
            report = Report(
                run_id=run_id,
                command=self.plan.command,
                mode=self.plan.mode,
                model=worker.model,
                prompt_version=version,
                started=started,
                seconds=time.time() - started.timestamp(),
                workspace_url=sweep.chat.url,
                channels={channel.id: channel.name for channel in sweep.channels},
                results=tuple(sorted([*results, *haul.settled], key=lambda result: result.threads)),
                warnings=self._warnings(sweep, haul),
                errors=(*haul.errors, *map(str, worker.fatal[:1])),
            )
            span.output = {"outcomes": report.outcomes, **report.usage.figures()}
            self._publish(report, haul)
        if worker.fatal:
            raise worker.fatal[0]
        return not haul.errors and Outcome.FAILED not in report.outcomes

    def _assemble(self, run_id: str, trace: Trace) -> tuple[Sweep, Worker, str]:
        plan, settings, services, stop = self.plan, self.settings, self.services, self.stop
        summarizer = wiring.open_summarizer(settings, services, stop)
        store = wiring.open_store(plan, settings)
        chat = wiring.open_chat(plan, settings, services, stop)
        pagerduty = wiring.open_pagerduty(plan, services, stop)
        incidents = PagerDutyIncidents(pagerduty) if pagerduty else CardIncidents()
        writer = NoteWriter(pagerduty, incidents.notes) if pagerduty and plan.mode is Mode.WRITE else None
        ledger = Ledger(store)
        progress = Progress(ledger, plan.track)
        scrubber = Scrubber.for_workspace(chat.members.names())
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
            analyst=Analyst(summarizer, ledger, trace, settings, run_id),
            delivery=Delivery(writer, incidents, trace) if writer else None,
            notes_left=Allowance(settings.max_notes, Reason.NOTE_CAP),
        )
        worker = Worker(
            pipeline=pipeline,
            store=store,
            progress=progress,
            trace=trace,
            stop=stop,
            run_id=run_id,
            model=summarizer.name,
        )
        return sweep, worker, summarizer.version

    def _work(self, worker: Worker, cases: list[Case], pool: Executor) -> list[Result]:
        # Without a copy of the context, each worker thread would start a trace of its own.
        futures = [pool.submit(copy_context().run, worker.work, case) for case in cases]
        with self.console.progress("Summarizing", len(cases)) as tick:
            for future in as_completed(futures):
                if future.result().reason is not Reason.STOPPED:
                    self.console.result(future.result())
                tick()
        return [future.result() for future in futures]

    def _mark_sweep(self, progress: Progress, channels: list[Channel], *, finished: bool) -> None:
        """A first run marks where it began, so that dying halfway loses none of its lookback."""
        for channel in channels if self.plan.is_daily and self.plan.export is None else []:
            if finished:
                progress.mark_swept(channel.id, self.plan.now)
            elif progress.swept_until(channel.id) is None:
                progress.mark_swept(channel.id, self.plan.now - self.settings.lookback)

    def _warnings(self, sweep: Sweep, haul: Haul) -> tuple[str, ...]:
        warnings = sorted(sweep.chat.warnings)
        if isinstance(sweep.incidents, CardIncidents) and self.plan.command != "demo":
            warnings.append(
                "With no PagerDuty credentials, status came from Slack's cards. Merges and existing notes are unseen."
            )
        reasons = {result.reason for result in haul.settled}
        if Reason.NOT_PAGERDUTY in reasons and not haul.cases and Reason.NO_REPLIES not in reasons:
            warnings.append(
                "No post was recognized as PagerDuty's. If some are, put their bot_id in AFTERNOTE_PAGERDUTY_BOT_IDS."
            )
        return tuple(warnings)

    def _publish(self, report: Report, haul: Haul) -> None:
        for message in haul.errors:
            self.console.error(message)
        try:
            for path in self.plan.reports:
                save_report(report, path)
        finally:
            self.console.report(report)
