"""Programs that follow the documented flags and files of toolchains that tests cannot have.

It acts as the program in argv[1]. ONNX Runtime or LiteRT computes, and $STAND_IN names a quirk.
"""

import argparse
import importlib
import os
import shutil
import sys
from pathlib import Path
from typing import Any

PROGRAM, ARGUMENTS = sys.argv[1], sys.argv[2:]
QUIRK = os.environ.get("STAND_IN", "")


def parse(required: str, optional: str = "", lists: str = "", flags: str = "") -> Any:
    parser = argparse.ArgumentParser(prog=PROGRAM, allow_abbrev=False)
    parser.add_argument("--version", action="version", version="v2.35.0")
    for name in required.split() + optional.split():
        parser.add_argument(name, required=name in required.split())
    for name in lists.split():
        parser.add_argument(name, nargs="+", action="extend", default=[])
    for name in flags.split():
        parser.add_argument(name, action="store_true")
    return parser.parse_args(ARGUMENTS)


def session_of(model: str) -> Any:
    runtime = importlib.import_module("onnxruntime")
    settings = runtime.SessionOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(Path(model).read_bytes(), settings)


def convert(model: str, container: str) -> None:
    if b"clip" in Path(model).read_bytes():
        sys.exit("2026-01-01 12:00:00,000 - 230 - ERROR - Node lstm: clip is not supported")
    shutil.copy(model, container)


def quantise() -> None:
    given = parse(
        "--input_dlc --input_list --output_dlc",
        "--bias_bitwidth --act_bitwidth",
        flags="--override_params",
    )
    assert not Path(given.input_list).read_text().startswith(("#", "%"))
    if QUIRK == "quantiser dies":
        os.abort()
    shutil.copy(given.input_dlc, given.output_dlc)


def net_run(container: str, input_list: str, folder: str) -> None:
    import numpy as np

    session = session_of(container)
    entries = dict(e.split(":=") for e in Path(input_list).read_text().splitlines()[-1].split())
    inputs = {}
    for port in session.get_inputs():
        own = port.type[7:-1].replace("float", "float32")
        values = np.fromfile(entries[port.name], np.float32)
        inputs[port.name] = values.reshape(port.shape).astype(own)
    os.makedirs(f"{folder}/Result_0")
    for port, y in zip(session.get_outputs(), session.run(None, inputs), strict=True):
        if QUIRK == "channel last" and y.ndim == 4:
            y = y.transpose(0, 2, 3, 1)
        y.astype(np.float32).tofile(f"{folder}/Result_0/{port.name}.raw")


def stedgeai() -> None:
    import numpy as np

    command = ARGUMENTS.pop(0) if ARGUMENTS[0] in ("analyze", "validate") else ""
    given = parse("--model --target --name --output --workspace -c", "--mode", "--valinput")
    print("E0000 00:00:1 cuda_dnn.cc:8310] Unable to register cuDNN factory", end="\r\n")
    # A Windows program cannot follow a Linux path.
    assert not any(word.startswith("/") for word in ARGUMENTS)
    if b"linear_before_reset" in Path(given.model).read_bytes():
        print("INTERNAL ERROR: 'NoneType' object is not subscriptable", end="\r\n")
    if command != "validate":
        return
    session = session_of(given.model)
    inputs = [np.load(file) * (QUIRK != "own inputs") for file in given.valinput]
    names = [port.name for port in session.get_inputs()]
    outputs = session.run(None, dict(zip(names, inputs, strict=True)))
    os.makedirs(given.output)
    for role, arrays in ("m_inputs", inputs), ("c_outputs", outputs):
        for number, array in enumerate(arrays, 1):
            np.save(f"{given.output}/{given.name}_val_{role}_{number}.npy", array[:, None, None])


def benchmark_model() -> None:
    import numpy as np

    given = parse(
        "--graph --use_xnnpack --warmup_runs --warmup_min_secs --num_runs --min_secs",
        "--input_layer --input_layer_shape --input_layer_value_files --output_filepath "
        "--use_nnapi --nnapi_accelerator_name --external_delegate_path --external_delegate_options",
    )
    assert (given.warmup_runs, given.num_runs, given.use_xnnpack) == ("0", "1", "false")
    runtime = importlib.import_module("ai_edge_litert.interpreter")
    kernels = runtime.OpResolverType.BUILTIN_REF
    model = runtime.Interpreter(given.graph, experimental_op_resolver_type=kernels)
    model.allocate_tensors()
    leaves = any(node["op_name"] == "RESIZE_BILINEAR" for node in model._get_ops_details())
    if QUIRK == "no input files":
        print("WARN: Unconsumed cmdline flags: --input_layer_value_files=input0:input0.bin")
    if (given.use_nnapi or given.external_delegate_path) and QUIRK != "no delegate":
        print(
            f"The graph will be {'partially' if leaves else 'completely'} executed by the delegate"
        )
    files = dict(entry.split(":") for entry in given.input_layer_value_files.split(","))
    for port, name in zip(model.get_input_details(), given.input_layer.split(","), strict=True):
        values = np.fromfile(files[name], port["dtype"])
        model.set_tensor(port["index"], values.reshape(port["shape"]))
    model.invoke()
    outputs = [model.get_tensor(port["index"]).tobytes() for port in model.get_output_details()]
    if QUIRK != "old":
        Path(given.output_filepath).write_bytes(b"".join(outputs))


def adb() -> None:
    assert ARGUMENTS[:4] == ["-s", "serial-1", "shell", "-T"]
    # A device's shell is no child of the client, and outlives it.
    os.execvp("setsid", ["setsid", "--fork", "--wait", "sh", "-c", *ARGUMENTS[4:]])


def main() -> None:
    with open(os.environ.get("STAND_IN_LOG", os.devnull), "a") as log:
        print(PROGRAM, file=log)
    if PROGRAM == "snpe-onnx-to-dlc":
        given = parse("-i -o --preserve_io", lists="-d")
        convert(given.i, given.o)
    elif PROGRAM == "qairt-converter":
        given = parse(
            "--input_network --output_path", "--float_bitwidth", "--source_model_input_shape"
        )
        convert(given.input_network, given.output_path)
    elif PROGRAM == "snpe-net-run":
        given = parse("--container --input_list --output_dir", flags="--use_gpu --use_dsp")
        net_run(given.container, given.input_list, given.output_dir)
    elif PROGRAM == "qnn-net-run":
        given = parse("--backend --model --dlc_path --input_list --output_dir")
        net_run(given.dlc_path, given.input_list, given.output_dir)
    else:
        others = {"adb": adb, "benchmark_model": benchmark_model, "stedgeai.exe": stedgeai}
        others.get(PROGRAM, quantise)()


if __name__ == "__main__":
    main()
