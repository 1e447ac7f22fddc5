import pytest
from hypothesis import settings

from chinchilla_xl.cli.main import main

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder; returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
