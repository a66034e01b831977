import pytest

from tests.support import pipelines


@pytest.fixture(autouse=True)
def multilingual_pipelines(monkeypatch):
    """English's special cases would take much of each test to build and to load."""
    monkeypatch.setattr(pipelines, "LANG", "xx")
