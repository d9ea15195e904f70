"""Tests the hook against a stub of PySpark, with a thread in place of planlab."""
import datetime
import decimal
import json
import os
import pathlib
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import unittest

import planlab_hook

STUB_DATAFRAME = """
import functools

class DataFrame:
    def __init__(self):
        self.run_count = 0

    def collect(self):
        self.run_count += 1
        return [(1, "a")]

    def take(self, num):
        return self.collect()

    def show(self, n=20):
        raise KeyError("the action failed")

    @functools.cached_property
    def rdd(self):
        self.run_count += 1
"""
STUB_ACCUMULATORS = """
class Accumulator:
    _value = [1]

_accumulatorRegistry = {0: Accumulator()}
"""
JOB_PREFIX = "import pyspark.accumulators\nfrom pyspark.sql.dataframe import DataFrame\ndataframe = DataFrame()\n"


class HookTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = pathlib.Path(directory.name)
        self.messages = []
        (self.directory / "pyspark/sql").mkdir(parents=True)
        for name, source in {
            "__init__": "", "sql/__init__": "", "sql/dataframe": STUB_DATAFRAME, "accumulators": STUB_ACCUMULATORS,
        }.items():
            (self.directory / f"pyspark/{name}.py").write_text(source)

    def serve_requests(self, *requests):
        """Accept one connection, and answer each of the hook's messages with the next of requests, which are lines."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.directory / "socket"))
        listener.listen()

        def converse():
            with listener, listener.accept()[0] as connection, connection.makefile("rw") as stream:
                for request in requests:
                    self.messages.append(json.loads(stream.readline()))
                    print(request, file=stream, flush=True)

        threading.Thread(target=converse, daemon=True).start()

    def run_job(self, source, archive=None):
        job = self.directory / "job.py"
        job.write_text((f"import sys; sys.path.insert(0, {archive!r}); " if archive else "") + JOB_PREFIX + source)
        variables = {
            "PYTHONPATH": os.pathsep.join([os.path.dirname(os.path.abspath(planlab_hook.__file__)), str(self.directory)]),
            planlab_hook.SOCKET_VARIABLE: str(self.directory / "socket"),
        }
        process = subprocess.run([sys.executable, "-B", job], env={**os.environ, **variables}, capture_output=True, text=True, check=False)
        self.assertEqual(process.stderr, "")
        return process.stdout

    def test_reports_the_call_and_serves_its_result(self):
        self.serve_requests("{}", format_request("encode_result"), format_request("missing"), "{}")
        self.assertEqual(self.run_job("print(dataframe.take(1), dataframe.run_count)"), "[(1, 'a')] 1\n")
        call, returned, result, error = self.messages
        self.assertEqual((call["method"], call["callers"], os.path.basename(call["file"]), call["line"]), ("collect", ["take"], "job.py", 4))
        self.assertEqual((returned, result), ({"length": 1}, {"value": [[1, "a"]]}))
        self.assertIn("missing", error["error"])

    def test_runs_the_action_once_without_planlab(self):
        self.assertEqual(self.run_job("print(dataframe.collect(), dataframe.rdd, dataframe.rdd, dataframe.run_count)"), "[(1, 'a')] None None 2\n")

    def test_runs_the_action_once_if_planlab_fails(self):
        for requests in [["not JSON"], ["{}"], ["{}", "[]"], ["{}", '{"method": 1}']]:
            with self.subTest(requests):
                self.serve_requests(*requests)
                self.assertEqual(self.run_job("print(dataframe.collect(), dataframe.run_count)"), "[(1, 'a')] 1\n")
            (self.directory / "socket").unlink()

    def test_raises_the_exception_of_the_action(self):
        self.serve_requests("{}")
        output = self.run_job("try:\n    dataframe.show()\nexcept KeyError as error:\n    print(error, error.__context__)")
        self.assertEqual((output, self.messages[0]["integers"]), ("'the action failed' None\n", {"n": 20}))

    def test_restores_accumulators(self):
        self.serve_requests("{}", format_request("update", protects_accumulators=True), "{}")
        output = self.run_job(
            "import planlab_hook\naccumulator = pyspark.accumulators._accumulatorRegistry[0]\n"
            "planlab_hook.Action.update = lambda self: accumulator._value.append(2) or accumulator._value\n"
            "dataframe.collect()\nprint(accumulator._value)"
        )
        self.assertEqual((self.messages[2], output), ({"value": [1, 2]}, "[1]\n"))

    def test_patches_a_zip_archive(self):
        archive = shutil.make_archive(str(self.directory / "spark"), "zip", self.directory, "pyspark")
        self.serve_requests("{}")
        self.assertEqual(self.run_job("print(pyspark.__file__, dataframe.collect())", archive), f"{archive}/pyspark/__init__.py [(1, 'a')]\n")
        self.assertEqual(self.messages[0]["method"], "collect")

    def test_runs_the_shadowed_sitecustomize(self):
        (self.directory / "sitecustomize.py").write_text("NAME = 'site'")
        self.assertEqual(self.run_job("import sitecustomize\nprint(sitecustomize.NAME)"), "site\n")

    def test_encodes_values_exactly(self):
        instant = datetime.datetime(1969, 12, 31, 23, 59, 59, 7, datetime.timezone.utc)
        row = (None, True, 2**63 - 1, float("-inf"), decimal.Decimal("1e-10"), b"\xff", {(1,): 0.1}, instant.date(), instant)
        expected = [None, True, 2**63 - 1, "-inf", "0.0000000001", "/w==", [[1], "0.1"], "1969-12-31", [instant.isoformat(), -999_993]]
        self.assertEqual(planlab_hook.encode_value(row), expected)


def format_request(method, **fields):
    return json.dumps({"target": {"object": 0}, "method": method, "arguments": [], **fields})
