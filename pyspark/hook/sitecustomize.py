"""Installs planlab's hook when the interpreter starts, and then runs the sitecustomize module that this one shadows."""
import importlib.machinery
import importlib.util
import os
import sys

import planlab_hook


def run_shadowed_module() -> None:
    directory = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != directory])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


planlab_hook.install_hook()
run_shadowed_module()
