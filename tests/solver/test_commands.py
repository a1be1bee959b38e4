import json
import os
import random
import signal
import subprocess
import sys

import pytest

BUFFERS = "id,lower,upper,size\na,0,2,600\nb,1,3,400\nc,2,4,600\n"
SNUGFIT = (sys.executable, "-m", "snugfit")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "in.csv").write_text(BUFFERS)

    def run(*arguments):
        return subprocess.run([*SNUGFIT, *arguments], cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("output", ["out.csv", "out.json"])
def test_what_pack_writes_passes_check(run, output):
    packed = run("pack", "in.csv", "-o", output)
    assert packed.stdout == "3 buffers in 1,000 bytes; lower bound 1,000; optimal\n"
    assert run("check", output, "--capacity", "1000").returncode == 0
    assert run("check", output, "--capacity", "999").returncode == 1


def test_a_capacity_that_cannot_be_met_leaves_no_output(run, tmp_path):
    packed = run("pack", "in.csv", "--capacity", "900", "-o", "out.csv")
    assert packed.returncode == 1
    assert "'a' (600), 'b' (400)" in packed.stderr
    assert not (tmp_path / "out.csv").exists()


def test_the_input_is_not_overwritten(command, tmp_path):
    (tmp_path / "in.csv").write_text(BUFFERS)
    status, printed = command("pack", "in.csv", "-o", tmp_path / "in.csv")
    assert (status, (tmp_path / "in.csv").read_text()) == (2, BUFFERS)
    assert "overwrite" in printed.err


def test_check_names_the_buffers_that_clash(run, tmp_path):
    (tmp_path / "bad.csv").write_text("id,lower,upper,size,offset\na,0,2,6,0\nb,1,3,4,5\n")
    checked = run("check", "bad.csv")
    assert checked.returncode == 1
    assert "'a' (bytes 0 to 6) and 'b' (bytes 5 to 9)" in checked.stderr
    unplaced = run("check", "in.csv")
    assert unplaced.returncode == 2
    assert "no offset" in unplaced.stderr


@pytest.mark.parametrize(
    ("offset", "more", "status"),
    [
        (8, {}, 0),
        (4, {"ties": []}, 1),
        (4, {"ties": [{"buffer": "b", "base": "a", "offset": 4}]}, 0),
    ],
)
def test_a_compilers_plan_is_judged_by_who_may_share(run, tmp_path, offset, more, status):
    common = {"pool": "ram", "size": 8, "kind": "tensor", "lifetime": [{"start": 0, "end": 1}]}
    buffers = [{"id": "a", "offset": 0, **common}, {"id": "b", "offset": offset, **common}]
    plan = {"pools": [{"name": "ram", "devices": ["cpu"]}], "buffers": buffers, "steps": []}
    (tmp_path / "plan.json").write_text(json.dumps(plan | more))
    assert run("check", "plan.json").returncode == status


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_gives_the_best_plan_so_far(run, tmp_path):
    chance = random.Random(0)
    rows = (f"{n},{n},{n + chance.randint(1, 300)},{n + 50},{n % 5 + 1}\n" for n in range(400))
    (tmp_path / "hard.csv").write_text("id,lower,upper,size,alignment\n" + "".join(rows))
    screen, terminal = os.openpty()
    command = [*SNUGFIT, "pack", "hard.csv", "--time-limit", "600", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert b"lower bound" in shown
    assert process.returncode == 0
    assert run("check", "out.csv").returncode == 0
