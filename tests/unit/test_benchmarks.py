"""The benchmarks are too slow for the tests, but each must start as the manual says."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in PROJECT.glob("benchmarks/[a-z]*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_loads_without_pythonpath(name):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    command = [sys.executable, "-c", f"import benchmarks.{name}"]
    done = subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
