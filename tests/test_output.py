"""Results reach the place that the user named, whatever kind of file is there."""

import os

from snugfit.output import write_files


def test_a_link_stays_and_its_target_gets_the_result(tmp_path):
    target = tmp_path / "kept.csv"
    target.write_text("old")
    link = tmp_path / "link.csv"
    link.symlink_to(target)

    write_files(tmp_path, {link.name: "new", "plain.csv": b"beside"})

    assert link.is_symlink()
    assert target.read_text() == "new"
    assert (tmp_path / "plain.csv").read_bytes() == b"beside"


def test_a_pipe_stays_and_its_reader_gets_the_result(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_files(tmp_path, {pipe.name: "rows"})

        assert reader.read() == b"rows"
    assert pipe.is_fifo()
