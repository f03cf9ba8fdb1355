"""The report for a terminal. Everything is `Text`, so nothing from a thread is read as markup."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from afternote.outcome import Outcome
from afternote.report import Mode, Report, Result
from sinks import overview

_MOST_NOTES = 50
_COLOURS = {Outcome.FAILED: "red", Outcome.HELD: "yellow", Outcome.WAITING: "blue"}


def render_terminal(report: Report) -> RenderableType:
    noted = overview.noted(report)
    parts: list[RenderableType] = [part for result in noted[:_MOST_NOTES] for part in _note(result)]
    if len(noted) > _MOST_NOTES:
        parts.append(Text(f"… and {len(noted) - _MOST_NOTES:,} more. --report FILE lists them all.\n"))
    if others := overview.without_note(report):
        table = Table.grid(padding=(0, 2))
        table.add_column(justify="right")
        for reason, results in others.items():
            count = sum(len(result.threads) for result in results)
            table.add_row(f"{count:,}", Text(reason.outcome, _COLOURS.get(reason.outcome, "dim")), Text(reason.text))
            for result in results if reason.outcome in {Outcome.FAILED, Outcome.HELD} else []:
                table.add_row("", "", Text(f"{result.incident_id} {result.detail or result.title}", "dim"))
        parts += [Text("Threads with no new note", "bold"), Padding(table, (0, 0, 1, 2), expand=False)]
    parts += [Text(f"{overview.headline(report)}.", "bold"), Text(f"{overview.spending(report)}.")]
    if report.mode is not Mode.WRITE:
        parts.append(Text("Nothing was written to PagerDuty."))
    return Group(*parts)


def _note(result: Result) -> Iterator[RenderableType]:
    if result.draft is None:
        return
    facts = f"  {result.incident_id}, {result.outcome}, {result.draft.words} words"
    yield Text.assemble((result.title, "bold"), (facts, "dim"))
    text = Text(result.draft.text, overflow="fold")
    text.highlight_regex(overview.NOTE_LABEL, "bold cyan")
    text.highlight_regex(overview.NOTE_TRIMMINGS, "dim")
    yield Padding(text, (0, 0, 0, 2), expand=False)
    for caveat in overview.caveats(result.summary) if result.summary else []:
        yield Padding(Text(caveat, "yellow"), (0, 0, 0, 2), expand=False)
    yield ""
