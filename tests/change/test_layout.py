"""What a formatter does to code is no change."""

import pytest

from xtask.change import residue
from xtask.core.model import MutateSettings
from xtask.proof.generated.changed import Version


@pytest.mark.parametrize(
    ("bounds", "is_layout"), [("\nwhere\n    T: Copy,\n", True), (" where T: Clone ", False)]
)
def test_the_last_comma_of_a_where_clause_is_layout(bounds, is_layout):
    texts = (f"fn f<T>(t: T) -> T{each}{{ t }}" for each in (" where T: Copy ", bounds))
    old, new = (Version("a.rs", text.encode(), MutateSettings()) for text in texts)
    assert residue.is_only_layout(old, new) == is_layout
    assert (old.text_of("f") == new.text_of("f")) == is_layout
