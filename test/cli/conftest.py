"""A short bag and its stored result."""

import pytest
from commands import BOX, run
from sample_recordings import camera, write_bag


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("source") / "bag", camera())


@pytest.fixture(scope="session")
def stored(bag):
    assert run("track", bag, "--box", BOX, "--out", bag.parent / "stored.csv") == 0
    return (bag.parent / "stored.csv").read_text()
