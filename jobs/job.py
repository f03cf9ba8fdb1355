"""A whole run: initialize, fetch and filter, summarize, report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from afternote.chat import Channel
from afternote.outcome import Outcome, Reason, Stage
from afternote.report import Mode, Report, Result
from jobs import wiring
from jobs.case import Case
from jobs.plan import Plan
from jobs.session import Run, Session
from jobs.worker import Worker
from ledger.progress import Progress
from sinks.report_files import REPORT_FORMATS, check_report_paths, save_reports


@dataclass(frozen=True, slots=True)
class Job:
    plan: Plan
    session: Session
    approve: Callable[[int], bool] | None = None
    """Asked with the number of incidents, before any is worked on."""

    def perform(self) -> bool:
        """Says whether every channel and thread could be dealt with."""
        wiring.require_settings(self.plan, self.session.settings, self.session.services)
        check_report_paths(self.plan.reports, REPORT_FORMATS)
        with self.session.run(self.plan.command, self.plan.mode) as run:
            return self._phases(run)

    def _phases(self, run: Run) -> bool:
        console, trace = self.session.console, run.trace
        with trace.span("initialize"), console.progress("Connecting"):
            parts = wiring.assemble(self.plan, self.session, run)
            sweep, worker = parts.sweep, parts.worker

        with trace.span("fetch and filter") as span, console.progress("Finding alerts") as tick:
            haul = sweep.gather(run.pool, tick)
            span.output = {"incidents": len(haul.cases), "set_aside": len(haul.settled)}
        for message in haul.errors:
            console.error(message)
        if haul.cases and self.plan.mode is Mode.WRITE and sweep.chat.url is None:
            console.warning("These notes will have no link to Slack, since AFTERNOTE_SLACK_URL is not set.")
        if haul.cases and self.approve and not self.approve(len(haul.cases)):
            console.info("Nothing was written.")
            return True

        self._mark_sweep(sweep.progress, haul.swept, finished=False)
        with trace.span("summarize"):
            results = [*self._work(worker, haul.cases, run), *haul.settled]
        self._mark_sweep(sweep.progress, haul.swept, finished=not self.session.stop.is_set())
        fatal = worker.fatal[0] if worker.fatal else parts.pagerduty.lack_of_access() if parts.pagerduty else None

        with trace.span("report") as span:
            report = Report(
                run_id=run.id,
                command=self.plan.command,
                mode=self.plan.mode,
                model=parts.summarizer.name,
                prompt_version=parts.summarizer.version,
                started=run.started,
                seconds=run.seconds,
                workspace_url=sweep.chat.url,
                channels={channel.id: channel.name for channel in sweep.channels},
                results=tuple(sorted(results, key=lambda result: result.threads)),
                warnings=(*sorted(sweep.chat.warnings), *self._warnings(parts, results)),
                errors=(*haul.errors, *([str(fatal)] if fatal else [])),
            )
            span.output = {"outcomes": report.outcomes, **report.usage.figures()}
            try:
                save_reports(report, self.plan.reports, REPORT_FORMATS)
            finally:
                console.report(report)
        if fatal:
            raise fatal
        return not haul.errors and Outcome.FAILED not in report.outcomes

    def _work(self, worker: Worker, cases: list[Case], run: Run) -> Iterator[Result]:
        with self.session.console.progress("Summarizing", len(cases)) as tick:
            for result in run.side_by_side(worker.work, cases):
                if result.reason is not Reason.STOPPED:
                    self.session.console.result(result)
                tick()
                yield result

    def _mark_sweep(self, progress: Progress, channels: list[Channel], *, finished: bool) -> None:
        """A first run marks where it began, so that dying halfway loses none of its lookback."""
        for channel in channels if self.plan.is_daily and self.plan.export is None else []:
            if finished:
                progress.mark_swept(channel.id, self.plan.now)
            elif progress.swept_until(channel.id) is None:
                progress.mark_swept(channel.id, self.plan.now - self.session.settings.lookback)

    def _warnings(self, parts: wiring.Parts, results: list[Result]) -> Iterator[str]:
        """Signs of a run that went well only because it was looking in the wrong place."""
        reasons = {result.reason for result in results}
        if parts.pagerduty is None and self.plan.command != "demo":
            yield "With no PagerDuty credentials, status came from Slack's cards. Merges and existing notes are unseen."
        if {reason for reason in reasons if reason.reached >= Stage.DISCUSSED} == {Reason.INCIDENT_GONE}:
            yield "PagerDuty knew none of the incidents. Check that the credentials are for the cards' account."
        if Reason.NOT_PAGERDUTY in reasons and all(reason.reached is Stage.POSTED for reason in reasons):
            yield "No post was recognized as PagerDuty's. If some are, put their bot_id in AFTERNOTE_PAGERDUTY_BOT_IDS."
