import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only when -m names it")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and "slow" not in item.config.getoption("markexpr"):
        pytest.skip("slow; run with -m slow")
