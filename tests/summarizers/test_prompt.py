import json
import re

import pytest

from afternote import data
from afternote.findings import Role
from filters.check import check
from prompts import answer
from prompts.system import system_prompt
from tests.filters.build import transcript


@pytest.mark.parametrize("example", data.table("prompts", "examples")["examples"])
def test_the_prompts_own_examples_pass_every_check(example):
    said = re.findall(r"^\[\d+\] U\d: (.*)$", example["transcript"], re.MULTILINE)
    findings = answer.parse(example["answer"])
    lines, scrub = transcript(*said)
    checked = check(findings, lines, scrub)
    assert (len(checked.kept), checked.dropped) == (len(findings.claims), ())


def test_the_prompt_explains_every_role():
    assert re.findall(r"^- (\w+):", system_prompt(), re.MULTILINE) == list(Role)


def test_the_examples_give_the_fields_in_the_order_of_the_schema():
    fields = list(json.loads(answer.schema())["properties"]["claims"]["items"]["properties"])
    for example in data.table("prompts", "examples")["examples"]:
        assert all(list(claim) == fields for claim in json.loads(example["answer"])["claims"])
