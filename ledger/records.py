"""What the ledger stores, and how. Released formats stay readable: see tests/ledger/formats."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Self

from pydantic import BaseModel, ConfigDict

from afternote.chat import ThreadRef
from afternote.errors import SetupError
from afternote.findings import Summary
from afternote.usage import Usage

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def parse(cls, key: str, body: str) -> Self:
        try:
            version = json.loads(body)["format"]
            if version > FORMAT:
                raise SetupError(
                    f"The ledger's record {key} has format {version}, and this afternote reads up to "
                    f"{FORMAT}. Upgrade afternote."
                )
            return cls.model_validate_json(body)
        except (ValueError, KeyError, TypeError):
            raise SetupError(
                f"The ledger's record {key} is damaged. Restore the ledger, or set AFTERNOTE_STATE to a new file."
            ) from None


class Lease(BaseModel):
    run_id: str
    until: datetime


class IncidentRecord(Record):
    threads: tuple[ThreadRef, ...] = ()
    outcome: str | None = None
    reason: str | None = None
    cost_usd: Decimal | None = Decimal(0)
    lease: Lease | None = None
    note_id: str | None = None
    revision: str | None = None
    gist: str | None = None
    newest_ts: str | None = None
    bad_answers_for: str | None = None
    bad_answers: int = 0


class FindingsRecord(Record):
    model: str
    prompt_version: str
    summary: Summary


class SpendRecord(Record):
    model: str
    usage: Usage


class PendingRecord(Record):
    threads: tuple[ThreadRef, ...]


class SweptRecord(Record):
    until: datetime


class DoneRecord(Record):
    fingerprint: str
    incident_id: str
    reason: str
