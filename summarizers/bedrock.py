"""One Converse call with structured output."""

from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from afternote.errors import SetupError
from afternote.transcript import Transcript, estimate_tokens
from afternote.usage import Usage
from clients.bedrock import BedrockClient
from prompts import answer
from prompts.system import system_prompt
from summarizers.base import Answer, BadAnswerError, version_of
from summarizers.pricing import ASSUMED, Prices, bedrock_cost

if TYPE_CHECKING:
    from mypy_boto3_bedrock_runtime.type_defs import TokenUsageTypeDef

_DEFAULT_MODEL = "anthropic.claude-sonnet-4-6"
_GEOGRAPHIES = {
    "us": ("us-east-", "us-west-", "ca-"),
    "eu": ("eu-",),
    "jp": ("ap-northeast-1", "ap-northeast-3"),
    "au": ("ap-southeast-2", "ap-southeast-4", "ap-southeast-6"),
}
_MOST_OUTPUT_TOKENS = 1024


def default_model(region: str) -> str:
    for geography, regions in _GEOGRAPHIES.items():
        if region.startswith(regions):
            return f"{geography}.{_DEFAULT_MODEL}"
    raise SetupError(
        f"Bedrock: no profile is known to keep data near {region}, so there is no default model. "
        f"Set AFTERNOTE_MODEL; global.{_DEFAULT_MODEL} may send transcripts to any region."
    )


class BedrockSummarizer:
    def __init__(self, client: BedrockClient, model: str | None, prices: Prices | None) -> None:
        self._client = client
        self._prices = prices
        self._schema = answer.schema()
        self.name = model or default_model(client.region)
        self.instructions = system_prompt()
        self.version = version_of(self.instructions, self._schema)

    def highest_cost(self, transcript: Transcript) -> Decimal:
        tokens = estimate_tokens(self.instructions + self._schema + transcript.render())
        return self.budgeted_cost(self._priced(Usage(input_tokens=tokens, output_tokens=_MOST_OUTPUT_TOKENS)))

    def budgeted_cost(self, usage: Usage) -> Decimal:
        return ASSUMED.cost(usage) if usage.cost_usd is None else usage.cost_usd

    def summarize(self, transcript: Transcript) -> Answer:
        # No temperature, tool or prefill: each is refused by some Claude model.
        reply = self._client.converse(
            {
                "modelId": self.name,
                "system": [{"text": self.instructions}],
                "messages": [{"role": "user", "content": [{"text": transcript.render()}]}],
                "inferenceConfig": {"maxTokens": _MOST_OUTPUT_TOKENS},
                "outputConfig": {
                    "textFormat": {
                        "type": "json_schema",
                        "structure": {"jsonSchema": {"name": "findings", "schema": self._schema}},
                    }
                },
            }
        )
        usage = self._priced(_usage(reply["usage"]))
        if reply["stopReason"] != "end_turn":
            raise BadAnswerError(f"The model stopped with {reply['stopReason']}.", usage)
        blocks = reply["output"]["message"]["content"] if "message" in reply["output"] else []
        try:
            return Answer(answer.parse("".join(block.get("text", "") for block in blocks)), usage)
        except ValueError:
            raise BadAnswerError("The model's answer is malformed: not the JSON that was asked for.", usage) from None

    def _priced(self, usage: Usage) -> Usage:
        return replace(usage, cost_usd=self._prices.cost(usage) if self._prices else bedrock_cost(self.name, usage))


def _usage(counts: "TokenUsageTypeDef") -> Usage:
    read, written = counts.get("cacheReadInputTokens", 0), counts.get("cacheWriteInputTokens", 0)
    return Usage(
        model_calls=1,
        input_tokens=counts["inputTokens"] + read + written,
        output_tokens=counts["outputTokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
