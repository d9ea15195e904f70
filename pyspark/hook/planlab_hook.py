"""Checks PySpark DataFrames with planlab.

    report = planlab.check_dataframe(dataframe)   # report.verdict, report.details, print(report)
    planlab.assert_same(dataframe)

`planlab pyspark -- COMMAND` loads this module too, to intercept each action. It decides nothing: it sends an event, as a
line of JSON, and then calls the methods that planlab requests until planlab lets the job resume.
"""
from __future__ import annotations

import base64
import contextlib
import copy
import datetime
import decimal
import functools
import importlib.machinery
import inspect
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from types import FrameType, ModuleType
from typing import IO, Any, NamedTuple

PROTOCOL_VERSION = 1
EXECUTABLE = "planlab"
SOCKET_VARIABLE = "PLANLAB_PYSPARK_SOCKET"

DATAFRAME_METHODS = "collect _collect_as_arrow count isEmpty show tail toLocalIterator toJSON rdd checkpoint localCheckpoint"
# The intercepted methods, by module and class. Spark 4 moved the implementation of DataFrame.
INTERCEPTED_METHODS = {
    "pyspark.sql.dataframe": {"DataFrame": DATAFRAME_METHODS},
    "pyspark.sql.classic.dataframe": {"DataFrame": DATAFRAME_METHODS},
    "pyspark.sql.readwriter": {
        "DataFrameWriter": "save parquet orc json csv text xml jdbc saveAsTable insertInto",
        "DataFrameWriterV2": "create replace createOrReplace append overwrite overwritePartitions",
    },
    "pyspark.sql.session": {"SparkSession": "sql"},
    "pyspark.sql.connect.session": {"SparkSession": "__init__"},
}


def encode_value(value: Any) -> Any:
    """Return a collected value in a form that JSON holds exactly."""
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, (list, tuple)):
        return [encode_value(item) for item in value]
    if isinstance(value, dict):
        return [encode_value(item) for entry in value.items() for item in entry]
    if isinstance(value, datetime.datetime):  # PySpark returns an instant as a local time, so both readings are sent
        return [value.isoformat(), int(value.replace(microsecond=0).timestamp()) * 1_000_000 + value.microsecond]
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    return str(value)


@functools.lru_cache(maxsize=16)
def compile_java(jvm: Any, source: str, class_name: str) -> Any:
    """Return the class class_name of source, which Spark's own Janino compiles."""
    package = "planlab" + os.urandom(4).hex()  # py4j confuses two classes of one name, as after a reload of this module
    compiler = jvm.org.codehaus.janino.SimpleCompiler()
    compiler.setParentClassLoader(jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader())
    compiler.cook(source.replace("package planlab;", f"package {package};"))
    return compiler.getClassLoader().loadClass(class_name.replace("planlab", package, 1))


class Action:
    """One intercepted call. planlab calls its methods, and those of the objects that they return."""

    def __init__(self, receiver: Any) -> None:
        self.receiver = receiver
        self.result: Any = None

    def get_dataframe(self) -> Any:
        return vars(self.receiver).get("_df", self.receiver)._jdf

    def get_writer(self) -> Any:
        return self.receiver._jwrite

    def get_result_dataframe(self) -> Any:
        return self.result._jdf

    def encode_result(self) -> Any:
        return encode_value(self.result)

    def encode_arrow_result(self) -> Any:
        import pyarrow

        sink = pyarrow.BufferOutputStream()
        if self.result:
            with pyarrow.ipc.new_stream(sink, self.result[0].schema) as writer:
                for batch in self.result:
                    writer.write_batch(batch)
        return encode_value(sink.getvalue().to_pybytes())

    def create_java_object(self, source: str, class_name: str) -> Any:
        return compile_java(sys.modules["pyspark"].SparkContext._jvm, source, class_name).newInstance()


class Channel:
    """The conversation about one action. In a message, {"object": N} refers to the object at index N, and 0 is the Action."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], action: Action) -> None:
        self.reader, self.writer = reader, writer
        self.objects: list[Any] = [action]

    def serve_requests(self, event: dict[str, Any]) -> None:
        """Send event, and answer requests until one has no method. It raises ValueError if planlab closes the channel."""
        registry = getattr(sys.modules.get("pyspark.accumulators"), "_accumulatorRegistry", {})
        saved_values: list[tuple[Any, Any]] = []
        message = json.dumps(event)
        try:
            while True:
                self.writer.write(message.encode() + b"\n")
                self.writer.flush()
                request = json.loads(self.reader.readline(), object_hook=self.resolve_object)
                if request.get("protects_accumulators") and not saved_values:
                    saved_values = [(accumulator, copy.deepcopy(accumulator._value)) for accumulator in list(registry.values())]
                if "method" not in request:
                    return
                message = self.answer_request(request)
        finally:
            for accumulator, value in saved_values:
                accumulator._value = value

    def resolve_object(self, fields: dict[str, Any]) -> Any:
        return self.objects[fields["object"]] if "object" in fields else fields

    def answer_request(self, request: dict[str, Any]) -> str:
        try:
            value = getattr(request["target"], request["method"])(*request["arguments"])
            if value is None or type(value) in (bool, int, float, str, list):
                return json.dumps({"value": value})
            self.objects.append(value)
            return json.dumps({"object": len(self.objects) - 1})
        except Exception as error:  # noqa: BLE001 - planlab reports it
            cause = getattr(error, "java_exception", None)
            return json.dumps({"error": str(error) if cause is None else cause.getMessage() or cause.toString()})


def describe_call(method: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the first event of an action: the method, its arguments, and the stack down to the job's own frame."""
    callers = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("pyspark", "functools", __name__):
        if frame.f_globals is not globals():
            callers.append(frame.f_code.co_name)
        frame = frame.f_back
    return {
        "protocol": PROTOCOL_VERSION,
        "method": method,
        "callers": callers,
        "file": frame.f_code.co_filename if frame else "",
        "line": frame.f_lineno if frame else 0,
        "strings": {name: value for name, value in arguments.items() if isinstance(value, str)},
        "integers": {name: int(value) for name, value in arguments.items() if isinstance(value, int) and abs(value) < 2**63},
        "lengths": {name: len(value) for name, value in arguments.items() if isinstance(value, (dict, list))},
        "receiver": type(arguments.get("self")).__name__,
    }


def wrap_method(method: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Return a function that calls method exactly once, whatever happens to planlab, and reports the call before and after."""

    @functools.wraps(method)
    def call_and_check(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        channel, action = None, Action(args[0] if args else None)
        resources = contextlib.ExitStack()
        try:
            with contextlib.suppress(Exception):
                connection = resources.enter_context(socket.socket(socket.AF_UNIX))
                connection.connect(os.environ[SOCKET_VARIABLE])
                connection.settimeout(None)
                stream: Any = resources.enter_context(connection.makefile("rwb"))
                bound = inspect.signature(method).bind(*args, **kwargs)
                bound.apply_defaults()
                opened = Channel(stream, stream, action)
                opened.serve_requests(describe_call(name, bound.arguments))
                channel = opened
            action.result = result = method(*args, **kwargs)
            if channel is not None:
                with contextlib.suppress(Exception):
                    channel.serve_requests({"length": len(result) if isinstance(result, list) else 0})
            return result
        finally:
            with contextlib.suppress(OSError):
                resources.close()

    return call_and_check


def patch_module(module: ModuleType) -> None:
    for class_name, names in INTERCEPTED_METHODS[module.__name__].items():
        cls = getattr(module, class_name, None)
        if cls is None or (class_name == "DataFrame" and "__init__" not in vars(cls)):  # Spark 4's abstract DataFrame
            continue
        for name in names.split():
            member = inspect.getattr_static(cls, name, None)
            if isinstance(member, functools.cached_property):
                member.func = wrap_method(member.func, name)
            elif isinstance(member, property) and member.fget is not None:
                setattr(cls, name, property(wrap_method(member.fget, name)))
            elif inspect.isfunction(member):
                setattr(cls, name, wrap_method(member, name))


class ImportHook:
    """A meta path finder that patches each module of INTERCEPTED_METHODS once it has been executed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> Any:
        if name not in INTERCEPTED_METHODS:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path, target)
        if spec is not None and spec.loader is not None:
            method = "exec_module" if hasattr(spec.loader, "exec_module") else "load_module"  # zipimport before Python 3.10
            load = getattr(spec.loader, method)

            def load_and_patch(argument: Any) -> Any:
                result = load(argument)
                with contextlib.suppress(Exception):
                    patch_module(sys.modules[name])
                return result

            spec.loader = copy.copy(spec.loader)  # the modules of a ZIP archive share one loader
            setattr(spec.loader, method, load_and_patch)
        return spec


def install_hook() -> None:
    sys.meta_path.insert(0, ImportHook())


class Report(NamedTuple):
    """The outcome of check_dataframe. details has the keys of `planlab pyspark --format json`."""

    verdict: str
    text: str
    details: dict[str, Any]

    def __repr__(self) -> str:
        return self.text


def check_dataframe(dataframe: Any, *flags: str) -> Report:
    """Run dataframe, and compare its rows with planlab's. flags are those of `planlab pyspark`, such as "--why"."""
    method = "__init__" if type(dataframe).__module__.startswith("pyspark.sql.connect") else "check"
    command = [EXECUTABLE if os.path.exists(EXECUTABLE) else "planlab", "pyspark-check", *flags]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin is not None and process.stdout is not None
    with contextlib.suppress(ValueError, BrokenPipeError), process:
        Channel(process.stdout, process.stdin, Action(dataframe)).serve_requests(describe_call(method, {}))
        details = json.loads(process.stdout.readline())
        return Report(details["verdict"], process.stdout.read().decode(errors="replace"), details)
    raise RuntimeError(f"{' '.join(command)} exited with status {process.returncode}; its standard error has the cause")


def assert_same(dataframe: Any, *flags: str) -> None:
    """Raise AssertionError, with the report, unless the verdict of check_dataframe is "same"."""
    __tracebackhide__ = True
    report = check_dataframe(dataframe, *flags)
    if report.verdict != "same":
        raise AssertionError(report.text)
