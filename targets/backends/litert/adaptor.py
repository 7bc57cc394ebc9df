from __future__ import annotations

import ctypes
import importlib
import struct
from ctypes import POINTER, byref, c_int, c_void_p
from typing import Any, Callable

import numpy as np

RESOLVERS = {"reference": "BUILTIN_REF", "optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES"}
DELEGATE_KERNEL = 51
NARROW_TYPES = {17: "int4", 19: "int2", 20: "uint4"}
Prepare = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)
GetPlan = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(c_void_p))
GetNode = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, POINTER(c_void_p), POINTER(c_void_p))


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def member(record: Any, slot: int) -> Any:
    """The pointer in one pointer-sized slot of a C struct."""
    return ctypes.cast(record, POINTER(c_void_p))[slot]


def int_array(address: Any) -> list[int]:
    numbers = ctypes.cast(address, POINTER(c_int))
    return [numbers[1 + k] for k in range(numbers[0])]


class Probe(ctypes.Structure):
    """A delegate that takes nothing. No API says what the others took, but it is shown the plan."""

    _fields_ = [
        ("data", c_void_p),
        ("prepare", Prepare),
        ("buffer_functions", c_void_p * 3),
        ("flags", ctypes.c_int64),
        ("opaque", c_void_p),
    ]


def read_plan(context: Any) -> list[list[int]]:
    """For each node of one subgraph: its index, its builtin code, and 1 if it is delegated."""

    def look_up(index: int) -> tuple[c_void_p, int]:
        node, registration = c_void_p(), c_void_p()
        GetNode(member(context, 7))(context, index, byref(node), byref(registration))
        code = (registration.value or 0) + 5 * ctypes.sizeof(c_void_p)
        return node, c_int.from_address(code).value

    plan = c_void_p()
    GetPlan(member(context, 1))(context, byref(plan))
    rows = []
    for index in int_array(plan):
        node, code = look_up(index)
        if code == DELEGATE_KERNEL:
            rows += [[k, look_up(k)[1], 1] for k in int_array(member(member(node, 5), 1))]
        else:
            rows.append([index, code, 0])
    return sorted(rows)


def delegates_of(options: dict[str, str]) -> list[Any]:
    if "delegate" not in options:
        return []
    own = {key[9:]: value for key, value in options.items() if key.startswith("delegate.")}
    runtime = importlib.import_module(options["module"])
    return [call_backend(runtime.load_delegate, options["delegate"], own)]


def start(options: dict[str, str]) -> str:
    if "delegate" in options and options.get("kernels") == "xnnpack":
        raise ValueError("kernels=xnnpack is a delegate itself, so it goes with no delegate=")
    importlib.import_module(options["module"])
    delegates_of(options)
    return str(importlib.import_module(options["module"].split(".")[0]).__version__)


def narrow_outputs(model: bytes) -> dict[int, str]:
    """The outputs of under 8 bits, by their places. The bindings return those as int8 or uint8."""

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from("<" + form, model, at)[0])

    def field(table: int, slot: int) -> int:
        fields = table - number("i", table)
        offset = number("H", fields + 4 + 2 * slot) if 4 + 2 * slot < number("H", fields) else 0
        return table + offset if offset else 0

    def entries(table: int, slot: int) -> range:
        at = field(table, slot)
        start = at + number("I", at)
        return range(start + 4, start + 4 + 4 * number("I", start), 4) if at else range(0)

    def table_at(at: int) -> int:
        return at + number("I", at)

    subgraph = table_at(entries(table_at(0), 2)[0])
    tensors = [table_at(entries(subgraph, 0)[number("i", at)]) for at in entries(subgraph, 2)]
    codes = [number("b", field(tensor, 1)) if field(tensor, 1) else 0 for tensor in tensors]
    return {k: NARROW_TYPES[code] for k, code in enumerate(codes) if code in NARROW_TYPES}


class Session:
    def __init__(self, model: bytes, options: dict[str, str]) -> None:
        runtime = importlib.import_module(options["module"])
        # XNNPACK would take what an external delegate leaves, and hide the fallback.
        kernels = options.get("kernels", "optimized" if "delegate" in options else "")
        settings: dict[str, Any] = {"experimental_delegates": delegates_of(options)}
        # Older boards' releases lack this, and have no XNNPACK to switch off.
        if hasattr(runtime, "OpResolverType") or kernels in ("reference", "xnnpack"):
            resolver = runtime.OpResolverType[RESOLVERS.get(kernels, "AUTO")]
            settings["experimental_op_resolver_type"] = resolver
        # One thread is the default, and LiteRT 1.1.0 fails if it is asked for any number.
        if "threads" in options:
            settings["num_threads"] = int(options["threads"])
        self.interpreter = call_backend(runtime.Interpreter, model_content=model, **settings)
        call_backend(self.interpreter.allocate_tensors)
        self.narrow = narrow_outputs(model)
        if "delegate" in options or kernels == "xnnpack":
            self.placement = self.find_placement()

    def find_placement(self) -> np.ndarray:
        plans = []

        def prepare(context: Any, _: Any) -> int:
            plans.append(read_plan(context))
            return 0

        # It must live as long as the interpreter. The flag allows dynamic tensors.
        self.probe = Probe(prepare=Prepare(prepare), flags=1)
        self.interpreter._interpreter.ModifyGraphWithDelegate(ctypes.addressof(self.probe))
        if not plans:
            raise NotImplementedError("the runtime does not show which nodes the delegate took")
        return np.array([[k, *row] for k, plan in enumerate(plans) for row in plan], np.int32)

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        interpreter = self.interpreter
        fed = list(zip(interpreter.get_input_details(), inputs.values()))
        resized = [(port, array) for port, array in fed if tuple(port["shape"]) != array.shape]
        for port, array in resized:
            call_backend(interpreter.resize_tensor_input, port["index"], array.shape)
        if resized:
            call_backend(interpreter.allocate_tensors)
        for port, array in fed:
            if array.size:
                is_narrow = array.dtype.name in NARROW_TYPES.values()
                interpreter.set_tensor(
                    port["index"], array.astype(port["dtype"]) if is_narrow else array
                )
        call_backend(interpreter.invoke)
        # The bindings refuse a tensor without memory.
        outputs = [
            np.empty(port["shape"], port["dtype"])
            if 0 in port["shape"]
            else interpreter.get_tensor(port["index"])
            for port in interpreter.get_output_details()
        ]
        for k, name in self.narrow.items():
            outputs[k] = outputs[k].astype(getattr(importlib.import_module("ml_dtypes"), name))
        return outputs


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    return Session(model, options)
