"""Runs the other jobs of this directory under pytest, in one JVM."""
import pathlib
import runpy
import sys

import pytest


@pytest.mark.parametrize("name", ["actions.py", "spark_bugs.py"])
def test_job(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(pathlib.Path(__file__).with_name(name)))
