import pandas as pd
import pytest


@pytest.fixture
def planned(command):
    """The rows of a batch that raises no question."""

    def run(path, *answers):
        status, _, said = command("batch", path, "-o", "report.csv", "--force", *answers)
        assert status == 0, said
        return pd.read_csv("report.csv")

    return run
