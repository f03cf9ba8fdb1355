"""The model's answer. One definition gives both the schema that is sent and the parser."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from afternote.findings import Claim, Findings, Kind, Role, Verdict

_CLOSED = ConfigDict(json_schema_extra={"additionalProperties": False})


class _Claim(BaseModel):
    model_config = _CLOSED

    role: Role = Field(alias="is")
    # A model writes the fields in this order. Asked for `at` first, a small one just counts upwards.
    text: str
    at: list[int]


class _Answer(BaseModel):
    model_config = _CLOSED

    claims: list[_Claim]
    kind: Kind
    verdict: Verdict
    names: list[str]


def schema() -> str:
    """Bedrock takes no bounds on lengths or numbers, so the prompt states those and the checks hold them."""
    full = _Answer.model_json_schema()
    definitions = full.pop("$defs")

    def inline(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = json.loads(json.dumps(definitions[node["$ref"].rpartition("/")[2]]), object_hook=inline)
        return {key: value for key, value in node.items() if key != "title"}

    return json.dumps(json.loads(json.dumps(full), object_hook=inline), separators=(",", ":"))


def parse(text: str) -> Findings:
    """Raises ValueError, whose message may quote the answer."""
    answer = _Answer.model_validate_json(text)
    claims = tuple(Claim(claim.role, tuple(claim.at), claim.text) for claim in answer.claims)
    return Findings(claims, answer.kind, answer.verdict, tuple(answer.names))
