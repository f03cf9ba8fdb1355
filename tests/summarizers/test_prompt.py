import re

from afternote import data
from afternote.findings import Role
from filters.check import check
from prompts import answer
from prompts.system import system_prompt
from tests.filters.build import transcript


def test_the_prompts_own_example_passes_every_check():
    example = data.table("prompts", "example")
    said = re.findall(r"^\[\d+\] U\d: (.*)$", example["transcript"], re.MULTILINE)
    findings = answer.parse(example["answer"])
    lines, scrub = transcript(*said)
    checked = check(findings, lines, scrub)
    assert (len(checked.kept), checked.dropped) == (len(findings.claims), ())


def test_the_prompt_explains_every_role():
    assert re.findall(r"^- (\w+):", system_prompt(), re.MULTILINE) == list(Role)
