"""Gets an incident's checked findings, paying for each revision once."""

from collections.abc import Sequence

from afternote.chat import Thread
from afternote.findings import Summary
from afternote.incident import Incident
from afternote.outcome import Halt, Reason
from afternote.settings import Settings
from afternote.usage import Usage
from filters.condense import condense
from filters.rescrub import rescrub_summary
from filters.scrub import Scrubber
from jobs.case import Case
from jobs.reader import Reader
from ledger.entry import Entry
from ledger.ledger import FINDINGS, SPEND, Ledger
from ledger.records import FindingsRecord, SpendRecord
from summarizers.base import BadAnswerError, version_of

_PARK_AFTER = 3


class Analyst:
    def __init__(self, reader: Reader, ledger: Ledger, settings: Settings, run_id: str) -> None:
        self._reader = reader
        self._model = model = reader.summarizer
        self._ledger = ledger
        self._run_id = run_id
        self._tokens = settings.transcript_tokens
        self._recipe = version_of(model.name, model.version, str(self._tokens), *settings.keep_words)

    def recall(self, case: Case, scrub: Scrubber) -> Summary | None:
        """Scrubbed again, since this run may know of people that the one which stored it did not."""
        record = self._ledger.get(FindingsRecord, self._key(case))
        if record is None:
            return None
        summary = rescrub_summary(record.summary, scrub)
        self._ledger.set(self._key(case), record.model_copy(update={"summary": summary}))
        return summary

    def study(
        self, case: Case, entry: Entry, incident: Incident, threads: Sequence[Thread], scrub: Scrubber
    ) -> Summary:
        key = self._key(case)
        bad_answers = entry.record.bad_answers if entry.record.bad_answers_for == key else 0
        if bad_answers >= _PARK_AFTER:
            raise Halt(Reason.PARKED)
        transcript = condense(incident, threads, scrub, self._tokens)
        try:
            summary = self._reader.read(incident, transcript, scrub, lambda usage: self._bill(case, usage))
        except BadAnswerError:
            entry.change(bad_answers_for=key, bad_answers=bad_answers + 1)
            raise
        self._ledger.set(
            key, FindingsRecord(model=self._model.name, prompt_version=self._model.version, summary=summary)
        )
        return summary

    def _bill(self, case: Case, usage: Usage) -> None:
        case.usage = usage
        if usage.model_calls:
            self._ledger.set(
                f"{SPEND}{self._run_id}/{case.incident_id}", SpendRecord(model=self._model.name, usage=usage)
            )

    def _key(self, case: Case) -> str:
        return f"{FINDINGS}{case.incident_id}/{case.revision}/{self._recipe}"
