"""The manual's commands and programs run and print what it shows, and its links lead somewhere.

| A block of | Is |
|---|---|
| `sh` | Run, as far as its lines begin with `snugfit`. |
| `console` | Run, and compared with the output shown. `$ cat FILE` creates that file. |
| `python` | Run. An `output` block after it is compared with what it prints. |
| `toml`, `json`, `csv` | Saved as `board.toml`, `buffers.json` or `buffers.csv`. |
| Any other language, such as `py` or `text` | Left alone. |

`test_guides.py` follows the guides, whose commands need a shell.
"""

import re
import shlex
from contextlib import redirect_stdout
from importlib.util import find_spec
from io import StringIO
from pathlib import Path

import pytest

from tests.support.manual import BLOCK, GUIDES, ROOT, assert_shows, typed_commands
from tests.support.tflite_builder import Network

PAGES = [ROOT / "README.md", *ROOT.glob("CONTRIBUTING.md"), *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = sorted([*ROOT.glob("examples/README.md"), *ROOT.glob("examples/*/README.md")])
# Their own tests run these blocks, which need devices or packages of their own.
TESTED_ELSEWHERE = {"docs/opencl.md": "sh", "docs/tvm.md": "python"}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    elsewhere = TESTED_ELSEWHERE.get(name_of(page))
    return [block for block in BLOCK.findall(page.read_text()) if block[0] != elsewhere]


def runnable(page):
    languages = {language for language, _ in blocks(page)}
    return page not in GUIDES and languages & {"sh", "console", "python"}


@pytest.fixture
def files(corpus, tmp_path):
    """What the pages take for granted."""
    patterns = "models/*.*", "more-models/*.tflite", "traces/challenging/*.csv"
    for source in (each for pattern in patterns for each in corpus.glob(pattern)):
        (tmp_path / source.name).symlink_to(source)
    (tmp_path / "detector.onnx").symlink_to(corpus / "models/yunet_s_dynamic.onnx")
    net = Network(0)
    net.conv(net.input((1, 8, 8, 3), name="image"), 4)
    net.save(tmp_path / "model.tflite")
    (tmp_path / "build/demo").mkdir(parents=True)
    net.save(tmp_path / "build/demo/shapes.tflite")


def run_commands(text, command):
    for line in re.findall(r"^snugfit (.*)", text, re.MULTILINE):
        arguments, _, redirected = line.partition(" > ")
        status, printed = command(*shlex.split(arguments, comments=True))
        assert status == 0, f"snugfit {line}: {printed.err}"
        if redirected:
            Path(redirected.split()[0]).write_text(printed.out)


def run_session(text, command):
    for line, sample in typed_commands(text):
        match shlex.split(line):
            case ["cat", name]:
                Path(name).write_text(sample)
            case ["snugfit", *arguments]:
                status, printed = command(*arguments)
                assert bool(status) == sample.startswith("snugfit: "), f"{line}: {printed.err}"
                assert_shows(sample, printed.out + printed.err)


@pytest.mark.needs_arm
@pytest.mark.needs_tflm
@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=name_of)
@pytest.mark.slow
def test_a_pages_examples_run(page, files, command, tmp_path):
    names = {}
    if page.name != "python.md":
        exec("import snugfit", names)
    saved_as = {"toml": "board.toml", "json": "buffers.json", "csv": "buffers.csv"}
    for language, text in reversed(blocks(page)):  # a command may come before its file
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(text)
    for language, text in blocks(page):
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(text)
        elif language == "python":
            with redirect_stdout(StringIO()) as printed:
                exec(text, names)
        elif language == "output":
            assert_shows(text, printed.getvalue())
        elif language == "sh":
            run_commands(text, command)
        elif language == "console":
            run_session(text, command)


def test_the_index_lists_every_users_page():
    linked = (ROOT / "docs/README.md").read_text() + (ROOT / "README.md").read_text()
    pages = [page.name for page in (ROOT / "docs").glob("*.md")]
    assert [name for name in pages if not re.search(rf"[(/]{name}\)", linked)] == []


@pytest.mark.parametrize("page", PAGES + EXAMPLES, ids=name_of)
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
