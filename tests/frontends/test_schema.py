"""Our declarations of TFLite's schema, against the code that LiteRT generates from its own."""

import pytest

from snugfit.frontends.tflite.custom_options import CUSTOM_OPTIONS
from snugfit.frontends.tflite.rules import RULES
from snugfit.frontends.tflite.schema import ENUMS, NEWEST_VERSIONS, TABLES
from snugfit.frontends.tflite.tables import scalar_type
from tests.frontends.editing import packed, schema, table

litert = pytest.importorskip("ai_edge_litert.interpreter")

# They keep their slots, and have no accessors.
DEPRECATED = {"deprecated_tag", "new_height", "new_width"}


class Recorder:
    """In place of a builder, it tells how a field is written."""

    def __getattr__(self, method):
        return lambda slot, _, default: vars(self).update(written=(method, slot, default))


@pytest.mark.parametrize("kind", [kind for kind, fields in TABLES.items() if fields])
def test_fields_have_their_slots_sizes_and_defaults(kind):
    for name, field in TABLES[kind].items():
        accessor = name.title().replace("_", "")
        if name in DEPRECATED:
            assert not hasattr(getattr(schema, kind), accessor)
            continue
        getattr(schema, f"{kind}Add{accessor}")(recorder := Recorder(), 0)
        method, slot, default = recorder.written
        assert (slot, default) == (field.slot, field.default), name
        assert field.vector == hasattr(getattr(schema, kind), f"{accessor}Length"), name
        stored = method.removeprefix("Prepend").removesuffix("Slot").lower()
        scalar = scalar_type(field)
        if field.type in ENUMS:
            assert stored in ("int8", "uint8"), name
        else:
            assert stored == (scalar.name if scalar else "uoffsettrelative"), name


def test_options_that_are_declared_empty_have_no_fields():
    empty = [kind for kind, fields in TABLES.items() if not fields]
    assert "TransposeOptions" in empty
    assert [kind for kind in empty if vars(table(kind))] == []


@pytest.mark.parametrize("enum", ENUMS)
def test_enums_have_their_values(enum):
    values = [getattr(getattr(schema, enum), name) for name in ENUMS[enum]]
    assert values == list(range(len(values)))


def registers(operator, version):
    number = getattr(schema.BuiltinOperator, operator)
    model = table(
        "Model",
        version=3,
        buffers=[table("Buffer")],
        operatorCodes=[table("OperatorCode", builtinCode=number, version=version)],
        subgraphs=[table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])],
    )
    try:
        litert.Interpreter(model_content=packed(model))
    except ValueError as error:
        return "Didn't find op" not in str(error)
    return True


def test_litert_has_every_version_that_is_read():
    assert not registers("ADD", 99)
    operators = RULES.keys() - {"CUSTOM", *CUSTOM_OPTIONS}
    assert [name for name in operators if not registers(name, NEWEST_VERSIONS[name])] == []
