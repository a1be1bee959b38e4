"""The public names. One may be added here together with its docs, but none renamed or removed."""

import inspect
import re
from importlib import import_module

import pytest

from snugfit import errors

# Each module's exports. A function has its parameters, and a class its documented members.
PUBLIC = {
    "snugfit": {
        "Library": "files plan weights write",
        "Options": """chain hop time_axis
            algorithm board channels_last cpu custom_scratch io keep_inputs name optimize package
            pins place pools quantized_io ram shapes signature state stream_input stream_output
            time_limit without""",
        "Plan": "constants cycles lower_bound pools ram summary to_html to_json to_svg",
        "TflmModel": "content head plan summary unplanned_head write",
        "TradeOff": "cycles instructions ram",
        "Verification": """chip_trial clock_hz cycles cycles_by_layer declared_ram failure flash
            instructions instructions_by_layer layers milliseconds mismatch multiply_accumulates
            notes ok profile ram references required_functions runs stack summary wait_cycles
            wait_cycles_by_layer why_no_cycles""",
        "check_tflm_plan": "model",
        "compile": "models options",
        "plan": "models options",
        "plan_for_tflm": "model options",
        "trade_off": "model chained options",
        "verify": "model chained target runs seed reference inputs sources options",
    },
    "snugfit.board": {
        "Board": "constant_pools devices workspace_pools",
        "Device": "kind name properties",
        "Pool": """alignment capacity device_memory devices external io kind name region section
            speed""",
        "PoolKind": "CONSTANT WORKSPACE",
        "Speed": "burst_bytes clock_hz read_bandwidth read_latency write_bandwidth write_latency",
        "find_board": "name",
        "read_board": "path",
    },
    "snugfit.devices": {"VirtualDevice": "id join scope target type with_defaults"},
    "snugfit.integrations.relax": {
        "pipeline": "target algorithm time_limit",
        "plan_memory": "algorithm time_limit",
    },
    "snugfit.programs": {
        "Buffer": "",
        "FunctionBuilder": """branch buffer call constant input kernel loop otherwise output
            parameter""",
        "PlannedProgram": "constant_pool ethosu_regions pool_parameters pools slot to_json",
        "Program": "plan",
        "Region": "buffer offset size",
        "RegionMap": "addresses regions",
    },
    "snugfit.solver": {
        "THOROUGH": "",
        "Algorithm": "",
        "Buffer": "alignment conflicts fixed_offset id lifetime pools size traffic",
        "Controls": "effort progress seed stop_at_fit threads time_limit",
        "Gap": "keeps lower row upper",
        "Interval": "end start",
        "NoPlacementError": "available culprits live needed peak_time pool proven",
        "Overlap": "distance lower upper",
        "Packing": "lower_bound offsets size",
        "Pool": "alignment capacity cost name",
        "Problem": "buffers overlaps pools ties",
        "Progress": "lower_bound size",
        "Slot": "offset pool",
        "Solution": "lower_bound lower_bounds sizes slots",
        "Table": "alignment conflicts gaps ids lower offset problem size upper",
        "Tie": "base buffer offset",
        "algorithm_names": "",
        "check": "problem slots",
        "check_document": "path capacity",
        "check_offsets": "table offsets capacity",
        "find_algorithm": "name",
        "first_fit": "problem order",
        "pack": "table algorithm capacity controls",
        "placement_document": "problem solution",
        "read_problem": "path capacity",
        "read_table": "path",
        "solve": "problem algorithm controls",
        "table_csv": "table offsets",
    },
}
# These classes have no other members without an underscore.
EXACT = {"Controls", "Library", "Options", "Plan", "TflmModel", "TradeOff"}

EXIT_STATUSES = {
    "SnugfitError": 1,
    "DoesNotFitError": 1,
    "UnsafePlanError": 1,
    "InputError": 2,
    "MissingToolError": 2,
}

PLANNING = """--chain --hop --time-axis
    --algorithm --board --channels-last --cpu --custom-scratch --io --keep-input --name
    --optimize --package
    --pin --place --pool --quantized-io --ram --shape --signature --state --stream-input
    --stream-output --time-limit --without"""
FLAGS = {
    "boards": "",
    "check": "--capacity",
    "cmake-dir": "",
    "compile": f"{PLANNING} --json -o --output",
    "ops": "--markdown",
    "pack": """--algorithm --capacity --effort --json -o --output --report --seed --threads
        --time-limit""",
    "plan": f"{PLANNING} --json -o --output --report --runtime --tradeoff",
    "verify": f"""{PLANNING} --input --no-reference --profile --reference --runs --seed --source
        --target""",
}
# A contributor's aid, which is not held to the promise.
DEBUGGING = {"dump_after", "--dump-after"}


def load(module):
    if module.endswith("relax"):
        pytest.importorskip("tvm")
    return import_module(module)


def members(kind):
    """Attributes, declared fields and the constructor's parameters; of a TypedDict, its keys."""
    if issubclass(kind, dict):
        return set(kind.__annotations__)
    fields = (name for base in kind.__mro__ for name in inspect.get_annotations(base))
    parameters = list(inspect.signature(kind.__init__).parameters)[1:]
    return {name for name in (*dir(kind), *fields, *parameters) if not name.startswith("_")}


@pytest.mark.parametrize("module", PUBLIC)
def test_a_modules_exports(module):
    assert sorted(load(module).__all__) == sorted(PUBLIC[module])


@pytest.mark.parametrize("module", PUBLIC)
def test_parameters_and_members(module):
    for name, text in PUBLIC[module].items():
        exported, expected = getattr(load(module), name), text.split()
        if inspect.isfunction(exported):
            assert list(inspect.signature(exported).parameters) == expected, name
        elif name in EXACT:
            assert members(exported) - DEBUGGING == set(expected), name
        elif expected:
            assert members(exported) >= set(expected), name


def test_the_errors_and_their_exit_statuses():
    classes = dict(inspect.getmembers(errors, inspect.isclass))
    found = {
        name: c.exit_status for name, c in classes.items() if issubclass(c, errors.SnugfitError)
    }
    assert found == EXIT_STATUSES


def test_the_commands(command):
    listed = command("--help")[1].out.split("Commands:")[1]
    assert sorted(re.findall(r"^  ([\w-]+) ", listed, re.MULTILINE)) == sorted(FLAGS)


@pytest.mark.parametrize("name", FLAGS)
def test_a_commands_flags(command, name):
    options = command(name, "--help")[1].out.split("Options:")[1]
    declared = " ".join(re.findall(r"^  (-\S+(?: \S+)*)", options, re.MULTILINE))
    flags = set(re.findall(r"(?<!\S)--?[a-z][\w-]*", declared))
    assert flags - DEBUGGING == {"-h", "--help", *FLAGS[name].split()}
