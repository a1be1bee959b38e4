import pytest

from tests.devices.toys import imported, toy_backend_for


@pytest.fixture
def model(monkeypatch, tmp_path):
    """Makes a path stand for a graph, and lets boards have the toy devices."""
    monkeypatch.setattr("snugfit.options.backend_for", toy_backend_for)

    def stand_for(graph):
        monkeypatch.setattr("snugfit.preparation.read_model", lambda *_: imported(graph))
        return tmp_path / "toy.tflite"

    return stand_for
