"""Models that exist only as C arrays."""
# ruff: noqa: UP031  # since C has too many braces for str.format

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.frontends import ModelPath, model_file
from tests.support.tflite_builder import Network


def network(classes):
    net = Network()
    features = net.conv(net.input((1, 8, 6, 3), name="image"), 4)
    return net.to_bytes([net.softmax(net.fully_connected(net.mean(features), classes))])


MODEL, OTHER = network(5), network(3)


def listed(spell="0x{:02x}".format, values=MODEL, between=",\n  "):
    rows = (values[at : at + 12] for at in range(0, len(values), 12))
    return between.join(", ".join(map(spell, row)) for row in rows)


def array(name="model", content=MODEL):
    return f"const unsigned char {name}[] = {{\n  {listed(values=content)}\n}};\n"


def words(dtype, content=MODEL):
    size = np.dtype(dtype).itemsize
    return np.frombuffer(content + bytes(-len(content) % size), dtype).tolist()


def escaped(byte):
    special = {10: r"\n", 9: r"\t", 34: r"\"", 39: r"\'", 63: r"\?", 92: r"\\"}
    return special.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")


def strings(spell, content=MODEL):
    rows = (content[at : at + 20] for at in range(0, len(content), 20))
    return "\n".join(f'  "{"".join(map(spell, row))}"' for row in rows)


HEX, STRIPPED = listed(), listed(values=MODEL.rstrip(b"\0"))
PLAIN = "const unsigned char model[] = {%s};"
# Each defines `model`, and the C++ compiler is asked what is in it.
SPELLINGS = {
    "xxd": f"unsigned char model[] = {{\n  {HEX}\n}};\nunsigned int model_len = {len(MODEL)};\n",
    "one line": "alignas(16) const unsigned char model[] = {%s,};" % listed(hex, between=","),
    "attribute macro": f"""
        #ifdef __has_attribute
        #define ALIGNED __attribute__((aligned(4)))
        #else
        #define ALIGNED
        #endif
        const unsigned char
            model[] ALIGNED = {{{HEX}}};""",
    "section": f"""extern "C" {{ [[gnu::used]] const uint8_t model[{len(MODEL)}]
        __attribute__((aligned(4), section(".rodata.{{;//"))) = {{{HEX}}}; }}""",
    "signed": "const int8_t model[] = {%s};" % listed(str, words("i1")),
    "octal": PLAIN % listed("0{:o}".format),
    "binary": PLAIN % listed("0b{:09_b}".format).replace("_", "'"),
    "suffixes": PLAIN % listed("0X{:X}uL".format),
    "casts": PLAIN % listed("(unsigned char) ({})".format, words("i1")),
    "static casts": "const char model[] = {%s};" % listed("static_cast<char>({:#x})".format),
    "bytes": "const std::byte model[] = {%s};" % listed("std::byte{{{}}}".format),
    "characters": "const char model[] = {%s};" % listed(lambda x: f"'{escaped(x)}'"),
    "std::array": f"""namespace a {{ constexpr std::array<uint8_t, {len(MODEL)}> model{{{{
        {HEX}}}}}; }} using a::model;""",
    "hex string": "const char model[] =\n%s;" % strings("\\x{:02x}".format),
    "mixed string": "const char model[] = {%s};" % strings(escaped),
    "continued string": "const char model[] = %s;" % strings(escaped).replace('"\n  "', "\\\n"),
    "halves": "const int16_t model[] = {%s};" % listed(str, words("<i2")),
    "words": "static const uint32_t model[] = {%s};" % listed("{:#010x}".format, words("<u4")),
    "long words": "const uint64_t model[] = {%s};" % listed("{:#x}ULL".format, words("<u8")),
    "roomy": f"#define ROOM 65536\nconst uint8_t model[ROOM] = {{{HEX}}};",
    "zeros left out": f"uint8_t model[{len(MODEL) + 4}] = {{{STRIPPED}}};",
    "comments": PLAIN % listed(between=", // it's }; 0x01, \"\n /* 2, \n // */ "),
    "older models": f"""/* {array(content=OTHER)} */
        // {array(content=OTHER).replace(chr(10), " ")}
        #if 0
        #ifdef X
        don't {array(content=OTHER)}
        #endif
        #elif (1)
        {array()}
        #else
        {array(content=OTHER)}
        #endif""",
    "dead elements": PLAIN % f"\n#if 0\n1, 2,\n#else\n{HEX}\n#endif\n",
    "two declarations": f"""#ifdef ARDUINO
        const uint8_t model[] PROGMEM = {{
        #else
        const uint8_t model[] = {{
        #endif
        {HEX}}};""",
    "macro": "#define BYTES %s\n" % listed(between=", \\\n") + PLAIN % "BYTES",
    "neighbours": f"""const char *labels[] = {{"yes", "/*"}}, *page = R"x(" /* {{ )x";
        const float mean[] = {{0.5f, 1e-3}};
        const uint8_t sample[] = {{8, 7, 18, 2, 0, 0, 9, 9, 9}};
        {array()}
        int first() {{ return model[0] + '{{'; }}""",
    "stale length": array() + "const int model_len = 2488;",
}


def read(path):
    with model_file(Path(path)) as content:
        return content


def same_but_for_zeros(content, model=MODEL):
    return content.startswith(model) and not content[len(model) :].strip(b"\0")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_gives_the_models_bytes(tmp_path, spelling):
    (tmp_path / "m.cc").write_text(SPELLINGS[spelling])
    assert same_but_for_zeros(read(tmp_path / "m.cc"))
    assert same_but_for_zeros(
        read(tmp_path / ("m.cc:BYTES" if spelling == "macro" else "m.cc:model"))
    )


@pytest.mark.slow
def test_the_compiler_finds_the_same_bytes_in_each_spelling(tmp_path):
    headers = "".join(f"#include <{x}>\n" for x in ("array", "cstddef", "cstdint", "cstdio"))
    main = "\nint main() { fwrite(&model, 1, sizeof model, stdout); }\n"
    for text in SPELLINGS.values():
        (tmp_path / "m.cc").write_text(headers + text.replace(".{;//", "") + main)
        subprocess.run([shutil.which("c++"), "-std=c++17", "-w", "m.cc"], cwd=tmp_path, check=True)
        built = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout
        assert same_but_for_zeros(built, read(tmp_path / "m.cc"))


@pytest.mark.parametrize(
    ("name", "encoding", "newline"),
    [
        ("m.H", "utf-8-sig", "\r\n"),
        ("m.ino", "latin-1", "\n"),
        ("m.CPP", "utf-8", "\r\n"),
        ("m.c", "utf-8", "\r"),
        ("m.txt", "utf-8", "\n"),
    ],
)
def test_however_the_file_was_saved(tmp_path, name, encoding, newline):
    text = f"#if 0\n{array(content=OTHER)}#endif\n// modèle\n{array()}"
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    assert read(tmp_path / name) == MODEL


def test_what_powershell_redirects_is_to_be_saved_again(tmp_path):
    (tmp_path / "m.cc").write_text(array(), encoding="utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(tmp_path / "m.cc")


def test_a_condition_around_all_the_elements_changes_none(tmp_path):
    (tmp_path / "m.cc").write_text(PLAIN % f"\n#ifdef X\n{HEX},\n#endif\n")
    assert read(tmp_path / "m.cc") == MODEL


def test_a_list_with_no_declaration(tmp_path):
    (tmp_path / "m.inc").write_text(f"  {HEX}\n")
    assert read(tmp_path / "m.inc") == MODEL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (array()[:2000], "'model' breaks off after 3.. bytes"),
        (array().replace("}", ""), "no closing brace"),
        (PLAIN % f"{HEX[:58]}, ..., 0x00", r"has '\.\.\.' as element 10"),
        (PLAIN % f"{HEX[:58]} 0x00", "has '0x.. 0x00' as element 9"),
        (PLAIN % f"{HEX[:58]},, 0x00", "has '' as element 10"),
        (PLAIN % f"{HEX}, 256", "'256' as element .* no 8-bit integer"),
        (PLAIN % f"{HEX}, 09", "'09' as element"),
        (PLAIN % f"{HEX}, 1 + 1", r"'1 \+ 1' as element"),
        (PLAIN % f"{HEX},\n#ifdef X\n1\n#endif\n", "depend on the build"),
        (PLAIN % f"\n#if !BIG\n{HEX},\n#else\n{HEX},\n#endif\n", "depend on the build"),
        (PLAIN % f"\n#if X\n{HEX},\n#endif\n{HEX}", "depend on the build"),
        (f'char m[] =\n#if X\n{strings(escaped)}\n#else\n"a"\n#endif\n;', "depend on the build"),
        (PLAIN % f'{HEX},\n#include "rest.inc"\n', "elements from 'rest.inc'"),
        (PLAIN % '\n#embed "net.tflite"\n', "pass 'net.tflite' instead"),
        (f'char model[] = {strings(escaped)} "\\x00a1b";', r"x00a1b' in its string"),
        (f'char model[] = {strings(escaped)}\n#if X\n"a"\n#endif\n;', "depend on the build"),
        (
            array(content=MODEL[:600]) + f"int model_len = {len(MODEL)};",
            f"truncated.* lists 600 elements, but model_len says {len(MODEL):,}",
        ),
        (
            f"char model[{len(MODEL)}] = {{{listed(values=MODEL[:600])}}};",
            "truncated.* lists 600 elements, but its declaration says",
        ),
        (array(content=MODEL[12:]), "no array in the file begins as"),
        (f"/* {array()}", "no array in the file begins as"),
        ("extern const unsigned char g_model[];", "only declares 'g_model'; pass the .cc"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_flaw_is_named(tmp_path, text, cause):
    (tmp_path / "m.cc").write_text(text)
    with pytest.raises(InputError, match=f"(?s)m.cc: .*{cause}"):
        snugfit.plan(tmp_path / "m.cc")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("model.h", "extern const unsigned char model[];"),
        ("sketch.ino", '#include "model.h"\nvoid setup() {}'),
        ("wrapper.c", PLAIN % '\n#include "model.cpp"\n'),
    ],
)
def test_a_file_without_the_bytes_points_to_the_one_with_them(command, tmp_path, name, text):
    (tmp_path / "model.cpp").write_text(array())
    (tmp_path / name).write_text(text)
    status, printed = command("plan", name)
    assert status == 2
    assert "pass 'model.cpp' instead" in printed.err


def test_several_models_are_named_and_can_be_chosen(command, tmp_path):
    (tmp_path / "m.cc").write_text(array("wake") + array("words", OTHER))
    for given in ("m.cc", "m.cc:word"):
        status, printed = command("plan", given)
        assert status == 2
        assert "m.cc:wake " in printed.err
        assert "m.cc:words " in printed.err
    assert read(tmp_path / "m.cc:words") == read(tmp_path / "m.cc:app::words") == OTHER
    assert command("compile", "m.cc:wake", "m.cc:words", "-o", "out")[0] == 0
    assert {"wake.h", "words.h"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_models_of_one_name_are_chosen_by_line(command, tmp_path):
    (tmp_path / "m.h").write_text(f"#ifdef BIG\n{array()}#else\n{array(content=OTHER)}#endif\n")
    line = array().count("\n") + 3
    status, printed = command("plan", "m.h:model")
    assert status == 2
    assert f"m.h:{line} " in printed.err
    assert (read(tmp_path / "m.h:2"), read(tmp_path / f"m.h:{line}")) == (MODEL, OTHER)


def test_a_stale_length_is_told_in_the_summary(tmp_path):
    (tmp_path / "m.cc").write_text(SPELLINGS["stale length"])
    assert "but model_len says 2,488." in snugfit.plan(tmp_path / "m.cc").summary()


def test_copies_of_one_model_need_no_choice(tmp_path):
    (tmp_path / "m.c").write_text(array("one") + array("two"))
    assert read(tmp_path / "m.c") == MODEL


def test_a_files_own_name_comes_first(tmp_path):
    (tmp_path / "m.cc").write_text(array("a"))
    (tmp_path / "m.cc:a").write_bytes(OTHER)
    assert read(tmp_path / "m.cc:a") == OTHER
    assert ModelPath.of(Path("C:model")).array is None


def test_the_library_is_that_of_the_model_itself(tmp_path):
    (tmp_path / "net.tflite").write_bytes(MODEL)
    (tmp_path / "model_data.cc").write_text(array())
    ours, theirs = (
        {name: text for name, text in library.files.items() if name.endswith((".c", ".h"))}
        for file in ("model_data.cc", "net.tflite")
        for library in [snugfit.compile(tmp_path / file, name="net")]
    )
    assert "net.h" in ours
    assert ours == theirs


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_the_other_commands_take_an_array(command, tmp_path):
    (tmp_path / "m.cc").write_text(array() + array("other", OTHER))
    assert command("plan", "m.cc:model", "--tradeoff")[0] == 0
    assert command("plan", "m.cc:model", "--runtime", "tflm", "-o", "planned.tflite")[0] == 0
    (tmp_path / "planned.h").write_text(array(content=(tmp_path / "planned.tflite").read_bytes()))
    status, printed = command("check", "planned.h")
    assert (status, printed.out[:24]) == (0, "The offline plan is safe")
    status, printed = command("verify", "m.cc:other", "--runs", "1")
    assert status == 0
    assert "TFLite Micro" in printed.out


@pytest.mark.parametrize(
    "form", ["bytes", "roomy", "words", pytest.param("string", marks=pytest.mark.slow)]
)
def test_an_onnx_model_loses_the_zeros_after_it(tmp_path, form):
    helper = pytest.importorskip("onnx").helper
    x, y = (helper.make_tensor_value_info(name, 1, [1, 4]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "g", [x], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, {"ends in a zero": ""})
    content = model.SerializeToString()
    text = {
        "bytes": array(content=content),
        "roomy": f"char model[4096] = {{{listed(values=content)}}};",
        "string": f"char model[] = {strings(escaped, content)};",
        "words": f"uint32_t model[] = {{{listed(hex, words('<u4', content))}}};",
    }
    (tmp_path / "m.c").write_text(text[form])
    assert read(tmp_path / "m.c") == content
    if form == "string":
        assert snugfit.verify(tmp_path / "m.c", runs=1).ok
