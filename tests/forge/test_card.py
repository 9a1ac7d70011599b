"""The card as Markdown: it fits a comment, and text stays text."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from xtask.core.findings import CheckedChange, Finding, Note
from xtask.core.model import Difference
from xtask.judge.gate import ChangeFacts
from xtask.render import markdown_card

BAIT = (
    "@team", "#12", "a/b#3", "GH-4", ":tada:", "<b>", "</details>", "<!--", "[a](b)", "![a](b)", "**",
    "`", "```", "~~~", "https://example.invalid", "$a$", "\n", "\r", "\n# ", "    ", " ", "- ", "a", "\ud800",
)  # fmt: skip
TEXTS = st.lists(st.sampled_from(BAIT), min_size=1, max_size=6).map("".join)


def card(findings, notes=(), since=()):
    change = CheckedChange("a" * 64, "main", "", {"a": "finding"}, findings, notes, {})
    facts = ChangeFacts(change.id, findings, [], [], False, True)
    return markdown_card.render(["### Title"], change, facts, {"Human": since}, {})


@given(TEXTS)
def test_nothing_from_a_branch_becomes_markup_or_a_mention(text):
    finding = Finding("untested", f"a{text}", text, text, diff=[f"+{text}a"], questions=[text])
    markdown = card([finding], [Note(f"a{text}", text)], [Difference(f"{text}a", (f"{text}aa",))])
    markdown.encode()
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    kinds = [block.type for block in blocks]
    assert [kinds.count(kind) for kind in ("heading_open", "html_block", "fence")] == [3, 6, 2]
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert [child.type for child in inline].count("strong_open") == 1
    plain = " ".join(child.content for child in inline if child.type == "text")
    assert not re.search(r"@\w|#\d|GH-\d|:tada:|://|\$", plain)


def test_a_huge_change_fits_and_says_what_it_left_out():
    diff = ["+" + "語" * 500] * 500
    findings = [
        Finding("untested", f"{n}.js", "語" * 900, "語" * 900, diff=diff) for n in range(40)
    ]
    markdown = card(findings, since=[Difference("b.js was edited since", ("+b",))])
    assert 60_000 < len(markdown.encode()) < 65_000
    shown, [left_out] = markdown.count("**untested**"), re.findall(r"(\d+) findings", markdown)
    assert shown + int(left_out) == 40
    assert "b.js was edited since" in markdown and "folded details" in markdown
