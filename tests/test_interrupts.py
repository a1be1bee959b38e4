"""The command ends without a traceback, whatever stops it."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from tests.support.tflite_builder import Network

SNUGFIT = (sys.executable, "-m", "snugfit")
RUN = "\nfrom snugfit.cli import main\nmain()"
AT_IMPORT = """
import os, signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {!r}:
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
"""
IN_A_FINALIZER = """
import os, signal, weakref, snugfit.cli.catalogue as commands
def ops():
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
commands.ops = ops
"""
AS_A_CHILD_STARTS = """
import signal, subprocess, sys, tempfile, snugfit.cli.catalogue as commands
def ops():
    with tempfile.TemporaryDirectory():
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and signal.raise_signal(2))
        subprocess.run(["true"])
commands.ops = ops
"""
IN_ANOTHER_THREAD = """
import signal, threading, snugfit
def verify(*_, **__):
    threading.Timer(0.05, signal.raise_signal, [signal.SIGTERM]).start()
    threading.Event().wait()
snugfit.verify = verify
"""
IN_THE_CORE = """
import os, signal, threading
from snugfit.solver import _core
def search(instance, controls, search=_core.search):
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGTERM]).start()
    return search(instance, controls)
from snugfit.solver import _algorithms
_algorithms._BUILT_IN["search"] = _algorithms.BuiltIn(search)
"""
OUT_OF_MEMORY = """
import numpy, snugfit.cli.catalogue as commands
def ops():
    numpy.empty(2**62, "uint8")
commands.ops = ops
"""
# Stands in for a C compiler whose stage never ends. The pipe stays open while either lives.
ENDLESS_COMPILER = """#!/bin/sh
case "$*" in *m.c*) exec 3> "{}"; sleep 600 & echo started >&3; wait;; esac
exec cc "$@"
"""


def hearing_signals():
    """A test run in the background inherits some as ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def run(*command, preexec_fn=hearing_signals, **options):
    return subprocess.run(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=preexec_fn, timeout=300, **options
    )


@pytest.mark.parametrize("module", ["snugfit.cli.process", "typer", "numpy", "datetime"])
def test_ctrl_c_during_an_import(module):
    ended = run(sys.executable, "-c", AT_IMPORT.format(module) + RUN, "ops")
    assert (ended.returncode, ended.stderr) == (130, "")


def test_ctrl_c_where_python_drops_exceptions():
    ended = run(sys.executable, "-c", IN_A_FINALIZER + RUN, "ops")
    assert (ended.returncode, ended.stderr) == (130, "")


def test_ctrl_c_before_a_child_has_started_removes_the_folders(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    ended = run(sys.executable, "-c", AS_A_CHILD_STARTS + RUN, "ops", env=environment)
    assert (ended.returncode, ended.stderr, [*tmp_path.iterdir()]) == (130, "", [])


def test_running_out_of_memory():
    ended = run(sys.executable, "-c", OUT_OF_MEMORY + RUN, "ops")
    assert (ended.returncode, ended.stderr.partition(";")[0]) == (2, "snugfit: out of memory")


def test_a_signal_during_the_search(tmp_path):
    rows = (f"{n},{n},{n + n * n % 300 + 1},{n + 50},{n % 5 + 1},\n" for n in range(1, 400))
    header = "id,lower,upper,size,alignment,offset\nfixed,0,9,8,1,7\n"
    (tmp_path / "hard.csv").write_text(header + "".join(rows))
    arguments = ["pack", "hard.csv", "--time-limit", "600", "-o", "out.csv"]
    ended = run(sys.executable, "-c", IN_THE_CORE + RUN, *arguments, cwd=tmp_path)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGTERM, "")
    assert [path.name for path in tmp_path.iterdir()] == ["hard.csv"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_the_tools_of_verify_and_removes_its_folders(tmp_path, number):
    net = Network(0)
    net.conv(net.input((1, 4, 4, 2)), 2)
    pipe, compiler, temporary = (tmp_path / name for name in ("pipe", "compiler", "temporary"))
    os.mkfifo(pipe)
    temporary.mkdir()
    compiler.write_text(ENDLESS_COMPILER.format(pipe))
    compiler.chmod(0o755)
    with (
        subprocess.Popen(
            [*SNUGFIT, "verify", net.save(tmp_path / "m.tflite"), "--no-reference"],
            env=os.environ | {"CC": str(compiler), "TMPDIR": str(temporary)},
            stderr=subprocess.PIPE,
            preexec_fn=hearing_signals,
        ) as process,
        pipe.open() as compilers,
    ):
        assert compilers.readline() == "started\n"
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
        compilers.read()  # returns when the last of them has ended
    assert not any(temporary.iterdir())


def test_a_signal_that_reaches_another_thread_while_verify_waits():
    ended = run(sys.executable, "-c", IN_ANOTHER_THREAD + RUN, "verify", "m.tflite")
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGTERM, "")


@pytest.mark.parametrize("arguments", [["boards"], ["--help"]])
def test_standard_output_is_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    ended = run(*SNUGFIT, *arguments, stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, "")


@pytest.mark.parametrize("arguments", [["boards"], ["--help"]])
def test_standard_output_has_no_room(tmp_path, arguments):
    with (tmp_path / "full").open("w") as full:
        ended = run(
            *SNUGFIT,
            *arguments,
            stdout=full,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        )
    assert (ended.returncode, ended.stderr) == (2, "snugfit: cannot write: File too large\n")
