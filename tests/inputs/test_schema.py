"""The scaffold reader and its JSON Schema agree.

The reader also checks what a schema cannot, such as that a mutant's question exists. So the samples
here fit together, and for an arbitrary value the schema may be the more lenient of the two.
"""

import copy
import json

import jsonschema
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from xtask.core.errors import InputError
from xtask.cycle.workspace import Workspace
from xtask.inputs.keys import json_schema
from xtask.system.files import TextFile

SCHEMA = json_schema()
fits_schema = jsonschema.Draft7Validator(SCHEMA).is_valid
SAMPLES = {
    "question_id": "q1",
    "sponsors": "Sponsor 1",
    "required_sponsors": "Sponsor 1",
    "command": "run {junit}",
    "id": "0123456789ab",
}
# It stands in `env` and in `runners`, so it is the name of a runner too.
VARIABLE = "node"
ODD_VALUES = [None, True, 0, -1, 1.5, 256, "two words", [], [["nested"]], {"unknown": "key"}]


def instances(schema, key=""):
    """A strategy for values that fit the schema. `key` is the one that they stand under."""
    if "anyOf" in schema:
        return st.one_of([instances(option, key) for option in schema["anyOf"]])
    if "enum" in schema:
        # Any other needs its reason beside it, which the schema does not say.
        return st.just(schema["enum"][0])
    if "properties" in schema:
        optional = {name: instances(inner, name) for name, inner in schema["properties"].items()}
        required = {name: optional.pop(name) for name in schema["required"]}
        return st.fixed_dictionaries(required, optional=optional)
    match schema["type"]:
        case "object":
            return st.fixed_dictionaries({VARIABLE: instances(schema["additionalProperties"])})
        case "array":
            return st.lists(
                instances(schema["items"], key), min_size=schema["minItems"], max_size=1
            )
        case "integer":
            return st.integers(schema["minimum"], schema["maximum"])
        case "number":
            return st.sampled_from([0.5, 600])
        case "boolean":
            return st.booleans()
        case "null":
            return st.none()
    return st.just(SAMPLES.get(key, "sample"))


def mappings(value):
    """Every mapping within the value that has a key."""
    if isinstance(value, dict) and value:
        yield value
        yield from mappings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from mappings(item)


SCAFFOLDS = instances(SCHEMA).map(copy.deepcopy)


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    """A function that gives what the reader finds wrong with a scaffold."""
    repository = Workspace(tmp_path_factory.mktemp("empty")).repository

    def read(scaffold):
        # Scalars are read as typed, so `null` is a word. No value is written as nothing.
        text = json.dumps(scaffold).replace("null", "")
        try:
            repository.parse_scaffold(TextFile("scaffold.yaml", text))
        except InputError as error:
            return error.problems
        return []

    return read


@given(SCAFFOLDS)
def test_the_reader_takes_every_key_and_shape_of_the_schema(problems, scaffold):
    assert fits_schema(scaffold)
    assert not problems(scaffold)


@given(SCAFFOLDS, st.data())
def test_both_require_the_same_keys_and_refuse_an_unknown_one(problems, scaffold, data):
    mapping = data.draw(st.sampled_from(list(mappings(scaffold))))
    del mapping[data.draw(st.sampled_from(list(mapping)))]
    assert fits_schema(scaffold) == (not problems(scaffold))
    mapping["unknown"] = {"unknown": "key"}
    assert not fits_schema(scaffold)
    assert problems(scaffold)


@given(SCAFFOLDS, st.data())
def test_the_reader_refuses_every_value_that_the_schema_does(problems, scaffold, data):
    mapping = data.draw(st.sampled_from(list(mappings(scaffold))))
    key = data.draw(st.sampled_from(list(mapping)))
    mapping[key] = data.draw(st.sampled_from(ODD_VALUES))
    # The known exception: where text may be empty, the schema wants `""` and the reader also nothing.
    assume(mapping[key] is not None or key not in ("with", "replace", VARIABLE))
    assert fits_schema(scaffold) or problems(scaffold)
