"""Pure functions: select, scrub, condense, compare, check and compose."""
