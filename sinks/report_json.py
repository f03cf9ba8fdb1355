"""The report for programs. Fields are added, and never renamed or removed."""

import json
from collections.abc import Iterator
from typing import Any

from afternote.audit import digest
from afternote.findings import Summary
from afternote.report import Report, Result
from afternote.usage import Usage
from sinks import overview

SCHEMA = 1


def render_json(report: Report) -> str:
    threads = [row for result in report.results for row in _rows(result, report)]
    document = {
        "schema": SCHEMA,
        "run_id": report.run_id,
        "command": report.command,
        "mode": report.mode,
        "model": report.model,
        "prompt_version": report.prompt_version,
        "started_at": report.started.isoformat(timespec="seconds"),
        "seconds": round(report.seconds, 2),
        "requester": report.requester,
        "export": report.export,
        "audit_hash": report.audit_hash,
        "totals": {
            **report.usage.figures(),
            "notes": len(overview.noted(report)),
            "outcomes": report.outcomes,
        },
        "warnings": report.warnings,
        "errors": report.errors,
        "threads": sorted(threads, key=lambda row: (row["ts"], row["channel"])),
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _rows(result: Result, report: Report) -> Iterator[dict[str, Any]]:
    for place, ref in enumerate(result.threads):
        yield {
            "channel": ref.channel,
            "ts": ref.ts,
            "link": ref.link(report.workspace_url),
            "incident_id": result.incident_id,
            "title": result.title,
            "service": result.service,
            "outcome": result.outcome,
            "reason": result.explanation,
            "reason_code": result.reason.code,
            "note": result.draft and result.draft.text,
            "previous_note": result.previous,
            "words": result.draft and result.draft.words,
            "revision": result.revision,
            # An incident's cost stands on its first thread, so that the rows add up to the totals.
            **(Usage() if place else result.usage).figures(),
            "findings": result.summary and _findings(result, result.summary),
            "basis": _basis(result),
        }


def _basis(result: Result) -> dict[str, Any] | None:
    if result.basis is None or result.draft is None:
        return None
    return {
        "threads": [{"channel": ref.channel, "ts": ref.ts} for ref in result.basis.threads],
        "rows": len(result.threads),
        "revision": result.revision,
        "gist": result.basis.gist,
        "incident": result.basis.fingerprint,
        "note": digest(result.draft.text),
    }


def _findings(result: Result, summary: Summary) -> dict[str, Any]:
    return {
        "kind": summary.kind,
        "verdict": summary.verdict,
        "omitted_messages": summary.omitted_messages,
        "in_english": summary.in_english,
        "caveats": overview.caveats(summary),
        "claims": [
            {
                "is": claim.role,
                "text": claim.text,
                "in_note": result.draft is not None and claim in result.draft.claims,
                "evidence": [
                    {
                        "channel": line.thread.channel,
                        "ts": line.ts,
                        "speaker": line.speaker,
                        "text": line.text,
                    }
                    for line in claim.evidence
                ],
            }
            for claim in summary.claims
        ],
        "dropped": [{"is": claim.role, "text": claim.text, "why": claim.why} for claim in summary.dropped],
    }
