from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def cars():
    table = pd.read_csv(ROOT / "examples" / "auto_mpg.csv")
    return table.drop(columns="mpg"), table["mpg"]
