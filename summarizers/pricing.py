"""Dollars for tokens, from a table that ships with genai-prices or from the user's own prices."""

from dataclasses import dataclass
from decimal import Decimal

import genai_prices

from afternote.usage import Usage


@dataclass(frozen=True, slots=True)
class Prices:
    """Dollars per million tokens."""

    input: Decimal
    output: Decimal

    def cost(self, usage: Usage) -> Decimal:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1_000_000


ASSUMED = Prices(Decimal("3.30"), Decimal("16.50"))
"""Sonnet's regional prices. They keep the spending cap working for an unpriced model, and are never reported."""


def bedrock_cost(model: str, usage: Usage) -> Decimal | None:
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return genai_prices.calc_price(tokens, model, provider_id="aws").total_price
    except LookupError:
        return None
