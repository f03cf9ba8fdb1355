"""Finds the alerts in range, and groups them by the incident that they ended up in."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import datetime

from afternote.chat import Channel, Poster, Root, ThreadRef
from afternote.errors import GoneError, ServiceError, SetupError
from afternote.outcome import Outcome, Reason, Stage
from afternote.report import Result
from afternote.settings import Settings
from filters import select
from filters.condense import one_line
from filters.scrub import Scrubber
from jobs.case import Case
from jobs.plan import Plan
from ledger.progress import Progress
from sources.incidents import Incidents
from sources.threads import Chat


@dataclass(slots=True)
class Haul:
    cases: list[Case] = field(default_factory=list)
    settled: list[Result] = field(default_factory=list)
    """Posts whose outcome is known without reading their replies."""
    swept: list[Channel] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sweep:
    plan: Plan
    settings: Settings
    chat: Chat
    channels: list[Channel]
    incidents: Incidents
    scrubber: Scrubber
    progress: Progress
    model: str

    def gather(self, pool: Executor, tick: Callable[[], None]) -> Haul:
        haul = Haul()
        cases = {key: Case(key, threads=set(threads)) for key, threads in self._left_unfinished()}
        for root in self._roots(haul):
            tick()
            if reason := select.not_an_alert(root):
                self._settle(haul, root, reason)
                continue
            incident_id = root.card.incident_ids[0]
            case = cases.setdefault(incident_id, Case(incident_id))
            case.roots.append(root)
            if root.ref in case.threads:
                continue
            if select.unanswered(root):
                self._settle(haul, root, Reason.NO_REPLIES, incident_id)
            elif self.plan.command == "backfill" and (done := self.progress.done(root, self.model)):
                self._settle(haul, root, _in_hindsight(Reason[done.reason.upper()]), done.incident_id)
            else:
                case.threads.add(root.ref)

        wanted = [case for case in cases.values() if case.threads]
        merged = _merge(zip(wanted, pool.map(self._final_id, wanted), strict=True))
        haul.cases = [case for case in merged if self.plan.shard.owns(case.incident_id)]
        for case in haul.cases:
            if case.roots:
                case.title = one_line(case.roots[0].card.title, self.scrubber)
        return haul

    def _left_unfinished(self) -> Iterator[tuple[str, tuple[ThreadRef, ...]]]:
        ours = {channel.id for channel in self.channels}
        for incident_id, threads in self.progress.pending().items() if self.plan.is_daily else []:
            if any(ref.channel in ours for ref in threads):
                yield incident_id, threads

    def _roots(self, haul: Haul) -> Iterator[Root]:
        if self.plan.thread:
            yield self._one_root(self.plan.thread)
            return
        for channel in self.channels:
            try:
                roots = {root.ref: root for root in self.chat.roots(channel, self._oldest(channel), self.plan.until)}
            except ServiceError as error:
                haul.errors.append(f"#{channel.name} could not be read. {error}")
            else:
                haul.swept.append(channel)
                yield from filter(select.is_reported, (roots[ref] for ref in sorted(roots)))

    def _one_root(self, ref: ThreadRef) -> Root:
        try:
            return self.chat.thread(ref).root
        except GoneError as error:
            raise SetupError(
                f"--thread: cannot read that thread. {error} Check the link, and that the bot is in its channel."
            ) from None

    def _oldest(self, channel: Channel) -> datetime | None:
        if self.plan.since or (self.plan.export and "lookback" not in self.settings.model_fields_set):
            return self.plan.since
        lookback = self.plan.now - self.settings.lookback
        return min(lookback, self.progress.swept_until(channel.id) or lookback)

    def _final_id(self, case: Case) -> str:
        try:
            return self.incidents.final_id(case.incident_id)
        except ServiceError:
            # The incident is read again on its own path, where a failure is reported and stops no other.
            return case.incident_id

    def _settle(self, haul: Haul, root: Root, reason: Reason, incident_id: str | None = None) -> None:
        if self.plan.shard.owns(incident_id or root.ref.ts):
            card = root.card if root.poster is Poster.PAGERDUTY else None
            haul.settled.append(
                Result(
                    threads=(root.ref,),
                    reason=reason,
                    incident_id=incident_id,
                    title=one_line(card.title if card else "", self.scrubber),
                    service=one_line(card.service if card else "", self.scrubber),
                )
            )


def _in_hindsight(reason: Reason) -> Reason:
    return Reason.BACKFILLED if reason.reached is Stage.NOTED or reason.outcome is Outcome.UNCHANGED else reason


def _merge(cases: Iterable[tuple[Case, str]]) -> list[Case]:
    merged: dict[str, Case] = {}
    for case, final_id in cases:
        into = merged.setdefault(final_id, Case(final_id))
        into.merged_ids |= {case.incident_id} - {final_id}
        into.threads |= case.threads
        into.roots += case.roots
    return sorted(merged.values(), key=lambda case: min(case.threads))
