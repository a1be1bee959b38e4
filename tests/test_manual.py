"""The manual's commands and programs run, and its links lead somewhere."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.tflite_builder import Network

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Their own tests run these pages' examples, which need devices or packages of their own.
TESTED_ELSEWHERE = {"opencl.md", "tvm.md"}


def runnable(page):
    languages = {language for language, _ in BLOCK.findall(page.read_text())}
    return page.name not in TESTED_ELSEWHERE and languages & {"sh", "python"}


@pytest.fixture
def files(corpus, tmp_path):
    """What the pages take for granted."""
    for source in (*corpus.glob("models/*.*"), *corpus.glob("traces/challenging/*.csv")):
        (tmp_path / source.name).symlink_to(source)
    (tmp_path / "detector.onnx").symlink_to(corpus / "models/yunet_s_dynamic.onnx")
    net = Network(0)
    net.conv(net.input((1, 8, 8, 3), name="image"), 4)
    net.save(tmp_path / "model.tflite")
    (tmp_path / "build/demo").mkdir(parents=True)
    net.save(tmp_path / "build/demo/shapes.tflite")


@pytest.mark.needs_arm
@pytest.mark.needs_tflm
@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, files, command, tmp_path):
    names = {}
    if page.name != "python.md":
        exec("import snugfit", names)
    saved_as = {"toml": "board.toml", "json": "buffers.json", "csv": "buffers.csv"}
    blocks = BLOCK.findall(page.read_text())
    for language, text in reversed(blocks):  # a command may come before the file that it reads
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(text)
    for language, text in blocks:
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(text)
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            for line in re.findall(r"^snugfit (.*)", text, re.MULTILINE):
                arguments, _, redirected = line.partition(" > ")
                status, printed = command(*shlex.split(arguments, comments=True))
                assert status == 0, f"snugfit {line}: {printed.err}"
                if redirected:
                    (tmp_path / redirected.split()[0]).write_text(printed.out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.skipif(not find_spec("onnx"), reason="needs the onnx extra")
def test_the_operator_table_is_current(command):
    table = command("ops", "--markdown")[1].out
    assert (ROOT / "docs/operator-table.md").read_text() == table, "run `make docs`"


def test_every_commands_help_has_an_example(command):
    listed = re.findall(r"^  (\w+) ", command("--help")[1].out.split("Commands:")[1], re.MULTILINE)
    assert {"compile", "plan", "verify", "pack", "check", "ops", "boards"} <= set(listed)
    for name in listed:
        assert f"Example: snugfit {name}" in command(name, "--help")[1].out
