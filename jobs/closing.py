"""What a run leaves behind: its reports, and a record of where they are."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from afternote.errors import SetupError
from afternote.location import portable
from afternote.outcome import Outcome
from afternote.report import Report
from jobs.session import Run, Session
from ledger.ledger import Ledger
from ledger.records import RunRecord
from ledger.runs import note_run
from sinks.report_files import REPORT_FORMATS, save_reports


def note_copies(ledger: Ledger, run: Run, reports: Sequence[Path], incident_ids: Iterable[str]) -> None:
    """Before the work, since a run that dies has still left its trace."""
    incidents = tuple(sorted(set(incident_ids)))
    note_run(
        ledger, run.id, RunRecord(trace_id=run.trace.id, reports=tuple(map(portable, reports)), incidents=incidents)
    )


def close(report: Report, paths: Sequence[Path], session: Session, run: Run, fatal: SetupError | None) -> bool:
    """Says whether nothing failed. A fatal error is raised only now, so that the work before it is reported."""
    with run.trace.span("report") as span:
        span.output = {"outcomes": report.outcomes, **report.usage.figures()}
        try:
            save_reports(report, paths, REPORT_FORMATS)
        finally:
            session.console.report(report)
    if fatal:
        raise fatal
    return not report.errors and Outcome.FAILED not in report.outcomes
