"""Hypothesis strategies that several files of properties share."""

from hypothesis import strategies as st


def made_of(parts, max_size=25):
    """Text or bytes, joined from any of the parts."""
    return st.lists(st.sampled_from(parts), max_size=max_size).map(parts[0][:0].join)


@st.composite
def corrupted(draw, report, intruders):
    """The report with one line lost, doubled or intruded on, or with its end cut off."""
    lines = report.splitlines(keepends=True)
    index = draw(st.sampled_from(range(len(lines))))
    before, line, after = "".join(lines[:index]), lines[index], "".join(lines[index + 1 :])
    intruder = draw(st.sampled_from(intruders))
    return before + draw(st.sampled_from(["", after, line + line + after, intruder + line + after]))
