"""The header's typed functions and macros, under the names that a model's author chose."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import snugfit
from snugfit.board import Board, Pool
from tests.ports.models import qdq, rounded
from tests.support.reference import run_tflm
from tests.support.signatures import dense, signed, stepper
from tests.support.tflite_builder import Network

WARNINGS = ("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wcast-qual", "-Wshadow", "-Werror")
COMPILERS = (("cc", "-std=c99", "-xc"), ("c++", "-std=c++11", "-xc++"))
ROW = np.int8([[3, -100, 7, 90, 0, -5]])


def run(command, given=b""):
    result = subprocess.run(command, input=given, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def check_headers(library, folder, code="", compilers=COMPILERS):
    library.write(folder)
    headers = (x for x in library.files if x.endswith(".h") and not x.endswith("_kernels.h"))
    text = "".join(f'#include "{name}"\n' for name in headers) + code
    for compiler in compilers:
        run([*compiler, *WARNINGS, f"-I{folder}", "-fsyntax-only", "-"], text.encode())


def firmware(library, folder, main, given=b"", linked=True):
    code = f"#include <stdio.h>\nint main(void) {{ {main} return 0; }}\n"
    check_headers(library, folder, code)
    (folder / "main.txt").write_text(f'#include "m.h"\n{code}')
    sources = folder.glob("*.c") if linked else ()
    run(["cc", "-O1", *sources, "-xc", folder / "main.txt", "-lm", "-o", folder / "main"])
    return run([folder / "main"], given)


VARIANTS = {
    "pool": (
        {},
        """if (fread(m_input_row(), 1, M_ROW_SIZE, stdin) != M_ROW_COUNT || m_run()) return 1;
        const M_SCORES_TYPE *scores = m_output_scores();""",
    ),
    "external": (
        {"board": Board(workspace_pools=(Pool("sram", external=True),))},
        """static uint8_t sram[M_SRAM_WORKSPACE_POOL_SIZE] __attribute__((aligned(16)));
        struct m_workspace_pools pools = {sram};
        if (!fread(m_input_row(&pools), M_ROW_SIZE, 1, stdin) || m_run(&pools)) return 1;
        const int8_t *scores = m_output_scores(&pools);""",
    ),
    "caller": (
        {"io": "caller"},
        """int8_t row[M_ROW_COUNT], scores[M_SCORES_COUNT];
        struct m_inputs inputs;
        struct m_outputs outputs;
        m_set_input_row(&inputs, row);
        m_set_output_scores(&outputs, scores);
        if (!fread(row, sizeof row, 1, stdin) || m_run(&inputs, &outputs)) return 1;""",
    ),
}


@pytest.mark.needs_tflm
@pytest.mark.parametrize("variant", VARIANTS)
def test_firmware_needs_only_the_signatures_names(tmp_path, variant):
    path, (options, main) = dense(tmp_path / "m.tflite"), VARIANTS[variant]
    main += "fwrite(scores, 1, M_SCORES_SIZE, stdout);"
    written = firmware(snugfit.compile(path, **options), tmp_path / "c", main, ROW.tobytes())
    assert written == run_tflm(path, [ROW])[0].tobytes()


def hard_floats(scale, dtype):
    """Every half step with its neighbours, and what lies beyond the type's range."""
    span = 2 ** (8 * np.dtype(dtype).itemsize) + 2
    halves = ((np.arange(-span, span) + 0.5) * scale).astype(np.float32)
    near = [halves, *(np.nextafter(halves, np.float32(end)) for end in (-np.inf, np.inf))]
    return np.concatenate([*near, np.float32([0, -0.0, 1e-45, 3e4, -3e4])])


def converted(library, folder, values, dtype):
    """The values quantized as input `x`, and those dequantized as output `y`."""
    main = """float real;
    while (fread(&real, sizeof real, 1, stdin)) {
      const M_X_TYPE stored = m_quantize_x(real);
      real = m_dequantize_y(stored);
      fwrite(&stored, sizeof stored, 1, stdout);
      fwrite(&real, sizeof real, 1, stdout);
    }"""
    extremes = np.float32([np.nan, -np.inf, -3e38, 3e38, np.inf])
    written = firmware(library, folder, main, np.append(values, extremes).tobytes(), linked=False)
    found, limits = np.frombuffer(written, [("stored", dtype), ("real", "f4")]), np.iinfo(dtype)
    assert list(found["stored"][-5:]) == [limits.min] * 3 + [limits.max] * 2
    return found["stored"][:-5], found["real"][:-5]


@pytest.mark.needs_tflm
@pytest.mark.parametrize("scale", [0.25, 0.0123])
def test_the_helpers_convert_as_tflm_does(tmp_path, scale):
    values, net = hard_floats(scale, "int8"), Network()
    stored = net.quantize(net.input(values.shape, "float32", name="x"))
    stored.scale, stored.zero_point = scale, -7
    outputs = [net.reshape(stored, values.shape), net.dequantize(stored, name="y")]
    path = net.save(tmp_path / "m.tflite", outputs)
    found = converted(snugfit.compile(path, quantized_io=True), tmp_path / "c", values, "int8")
    assert [x.tobytes() for x in found] == [x.tobytes() for x in run_tflm(path, [values])]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_the_helpers_convert_as_onnx_runtime_does(tmp_path, dtype):
    runtime = pytest.importorskip("onnxruntime")
    values = hard_floats(2.0**-14 if dtype == "int16" else 2.0**-6, dtype)
    ports = f"(float[{len(values)}] x) => (float[{len(values)}] y)"
    path = qdq(tmp_path, rounded("x", "y"), ports, dtype)
    _, reals = converted(snugfit.compile(path, quantized_io=True), tmp_path / "c", values, dtype)
    assert np.array_equal(reals, runtime.InferenceSession(path).run(None, {"x": values})[0])


@pytest.mark.parametrize("compiler", ["avr-gcc -mmcu=atmega2560", "clang --target=msp430"])
def test_the_header_is_right_where_int_has_16_bits(tmp_path, compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler}")
    path = qdq(tmp_path, rounded("x", "y"), "(float[40000] x) => (float[40000] y)", "int16")
    snugfit.compile(path, quantized_io=True).write(tmp_path / "c")
    # The optimizer works these out with the target's int, and drops the call if they hold.
    code = """#include "m.h"
    void wrong(void);
    void check(void) {
      if (M_X_COUNT != 40000L || m_quantize_x(9.0f) != 32767 || m_quantize_x(-9.0f) != -32768L ||
          m_quantize_x(1.5f) != 24576 || m_dequantize_y(-32767 - 1) != -2.0f) wrong();
    }
"""
    flags = ("-O2", "-std=c99", "-ffreestanding", *WARNINGS, f"-I{tmp_path / 'c'}", "-S", "-o-")
    assert b"wrong" not in run([*compiler.split(), *flags, "-xc", "-"], code.encode())


def test_streamed_ports_have_macros_and_helpers_but_no_address(tmp_path):
    net = Network()
    y = net.conv(net.input((1, 8, 4, 2), name="in:0"), 3, name="call:0")
    path = signed(tmp_path / "m.tflite", net, [y], ["image"], ["mask"])
    library = snugfit.compile(path, stream_input=True, stream_output=True)
    code = """typedef char rows[M_IMAGE_ROWS == 8 && M_MASK_ROW_SIZE == 12 ? 1 : -1];
    float both(float x) { return m_dequantize_mask(m_quantize_image(x)); }"""
    check_headers(library, tmp_path / "c", code)
    assert "m_input_image" not in library.files["m.h"]


def test_a_hop_has_the_windows_length(tmp_path):
    net = Network()
    y = net.conv(net.input((1, 20, 4, 1), name="in:0"), 2, padding="VALID")
    header = snugfit.compile(signed(tmp_path / "m.tflite", net, [y], ["audio"], []), hop=3).files
    for macro in ("WINDOW_LENGTH 20", "HOP_LENGTH 3", "COUNT 12"):
        assert f"#define M_AUDIO_{macro}\n" in header["m.h"]


def fields_reached(header):
    return dict(re.findall(r"\*m_(\w+)\(void\) {\n.*\(\)\.(\w+);", header))


def test_one_name_on_both_sides_and_two_names_for_one_tensor(tmp_path):
    path = dense(tmp_path / "m.tflite", ["state"], {"state": 0, "logits": 0})
    header = snugfit.compile(path).files["m.h"]
    reached = {"input_state": "in_0", "output_state": "call_0", "output_logits": "call_0"}
    assert fields_reached(header) == reached
    assert "M_INPUT_STATE_SIZE 6\n" in header
    assert "M_OUTPUT_STATE_SIZE 4\n" in header
    assert "M_STATE_SIZE" not in header


def test_without_a_signature_no_macro_is_repeated(small):
    header = snugfit.compile(small, name="m").files["m.h"]
    assert fields_reached(header) == {"input_image": "image", "output_scores": "scores"}
    assert re.findall(r"define (\w+)_SHAPE", header) == ["M_IMAGE", "M_SCORES"]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (["workspace", "a.b", "a_b"], ["A_B", "in_0", "call_0_row"]),
        (["class", "*/ #error ??/", "größe\n"], ["0", "pool", "M_IN_0_COUNT"]),
        (["pool", "run", "x"], ["x_row", "x", "input_x"]),
    ],
)
def test_no_name_breaks_the_c(tmp_path, inputs, outputs):
    paths = (
        stepper(tmp_path / "m.tflite", inputs, outputs),
        dense(tmp_path / "m_input.tflite", ["x"]),
    )
    library = snugfit.compile(*paths, pools={"input": None})
    check_headers(library, tmp_path / "c")
    run(["cc", "-Werror", "-fsyntax-only", *(tmp_path / "c").glob("*.c")])
    assert sorted(fields_reached(library.files["m.h"]).values()) == [
        f"{side}_{n}" for side in ("call", "in") for n in range(3)
    ]
