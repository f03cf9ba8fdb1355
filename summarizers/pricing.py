"""Dollars for tokens, where no price table knows the model."""

from dataclasses import dataclass
from decimal import Decimal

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
