import os
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # pytest already runs a process on each core


@pytest.fixture(scope="session")
def data():
    """Other people's clips, which are no part of this project."""
    folder = Path(os.environ.get("BUTFOR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the outside clips are absent; BUTFOR_DATA names their folder")
    return folder
