"""Gets an incident's checked findings, paying for each revision once."""

from collections.abc import Sequence

from afternote.chat import Thread
from afternote.findings import Summary
from afternote.incident import Incident
from afternote.outcome import Halt, Reason
from afternote.settings import Settings
from afternote.transcript import Transcript
from filters.check import check
from filters.condense import condense, one_line, rescrub
from filters.scrub import Scrubber
from jobs.allowance import Allowance
from jobs.case import Case
from ledger.entry import Entry
from ledger.ledger import FINDINGS, SPEND, Ledger
from ledger.records import FindingsRecord, SpendRecord
from sinks.trace import Generation, Trace
from summarizers.base import Answer, BadAnswerError, Summarizer, version_of

_PARK_AFTER = 3


class Analyst:
    def __init__(self, summarizer: Summarizer, ledger: Ledger, trace: Trace, settings: Settings, run_id: str) -> None:
        self._summarizer = summarizer
        self._ledger = ledger
        self._trace = trace
        self._run_id = run_id
        self._tokens = settings.transcript_tokens
        self._dollars = Allowance(settings.max_cost_usd, Reason.COST_CAP)

    def recall(self, case: Case) -> Summary | None:
        record = self._ledger.get(FindingsRecord, self._key(case))
        return record.summary if record else None

    def study(
        self, case: Case, entry: Entry, incident: Incident, threads: Sequence[Thread], scrub: Scrubber
    ) -> Summary:
        if entry.record.bad_answers_for == self._key(case) and entry.record.bad_answers >= _PARK_AFTER:
            raise Halt(Reason.PARKED)
        transcript = condense(incident, threads, scrub, self._tokens)
        model = self._summarizer
        call = Generation(model=model.name, version=model.version, instructions=model.instructions)
        with self._dollars.reserve(model.highest_cost(transcript)) as spend, self._trace.generation(call):
            try:
                findings = self._ask(case, entry, transcript).findings
            finally:
                call.usage = case.usage
                spend(model.budgeted_cost(case.usage))
            # Only now is the transcript fit to keep: the model has said which names the scrubber missed.
            scrub = scrub.without(findings.names)
            transcript = rescrub(transcript, scrub)
            call.transcript = transcript.render()
            claims = [{"is": claim.role, "at": claim.at, "text": scrub(claim.text)} for claim in findings.claims]
            call.output = {"claims": claims, "kind": findings.kind, "verdict": findings.verdict}

        kept, dropped = check(findings, transcript, scrub)
        summary = Summary(
            title=one_line(incident.title, scrub),
            service=one_line(incident.service, scrub),
            claims=kept,
            dropped=dropped,
            kind=findings.kind,
            verdict=findings.verdict,
            omitted_messages=transcript.omitted,
        )
        self._ledger.set(
            self._key(case), FindingsRecord(model=model.name, prompt_version=model.version, summary=summary)
        )
        return summary

    def _ask(self, case: Case, entry: Entry, transcript: Transcript) -> Answer:
        try:
            answer = self._summarizer.summarize(transcript)
        except BadAnswerError as error:
            case.usage = error.usage
            earlier = entry.record.bad_answers if entry.record.bad_answers_for == self._key(case) else 0
            entry.change(bad_answers_for=self._key(case), bad_answers=earlier + 1)
            raise
        else:
            case.usage = answer.usage
            return answer
        finally:
            if case.usage.model_calls:
                spent = SpendRecord(model=self._summarizer.name, usage=case.usage)
                self._ledger.set(f"{SPEND}{self._run_id}/{case.incident_id}", spent)

    def _key(self, case: Case) -> str:
        reader = version_of(self._summarizer.name, self._summarizer.version)
        return f"{FINDINGS}{case.incident_id}/{case.revision}/{reader}"
