import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_short_soak():
    command = [sys.executable, ROOT / "experiments" / "soak.py", "--fits", "300", "--accidents", "60"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
