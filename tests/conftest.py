import functools
import os
import signal
import threading
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # pytest already runs a process on each core


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """Other people's clips, which are no part of this project."""
    folder = Path(os.environ.get("BUTFOR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the outside clips are absent; BUTFOR_DATA names their folder")
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BUTFOR_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def no_captions(request, monkeypatch):
    """Tests of the physics path see what it says by itself of a video that it cannot follow."""
    if not request.node.get_closest_marker("captions"):
        monkeypatch.setattr("butfor.api.inputs.Clip._captions", ())


@pytest.fixture(scope="session")
def hub():
    """Fetches a small real model by its name on the Hugging Face hub, and gives the name back."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    @functools.cache
    def fetched(name):
        try:
            snapshot_download(
                name, allow_patterns=["model.safetensors", "*.json", "*.txt", "*.model"]
            )
        except LocalEntryNotFoundError:
            pytest.skip(f"{name} cannot be fetched")
        return name

    return fetched
