"""One function for each command. A keyword means the same as the flag of its name."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Mapping, Sequence, Union

import numpy as np

from ._evaluator import call_eval
from ._files import Arrays, FilePath, Model, ModelFiles, model_path, read_output
from ._in_process import Backend, module_name, serving
from ._program import Error, Reply, call, flags, scratch_folder
from ._results import CheckResult, FixResult, RunResult, check_result, fix_result, run_result

Target = Union[str, Backend]
Duration = Union[float, str]  # seconds, or a text such as "2m"
Words = Union[str, Sequence[str]]
Shapes = Mapping[str, Union[int, Sequence[int]]]

_UNKNOWN_NAME = {
    "input": r"--input (.*)=.*\.pb must be .* the model's inputs:",
    "output": r"--expect (.*)=.*\.pb names none of the model's outputs, which are:",
}


def target_text(target: Target) -> str:
    if isinstance(target, str):
        return target
    if not callable(getattr(target, "prepare", None)):
        raise TypeError(f"a target is a name, or has a function prepare(model), unlike {target!r}")
    return f"onnx-backend:module={module_name(target)}"


def _duration(value: Duration | None) -> str | None:
    return value if value is None or isinstance(value, str) else f"{value:f}s"


def _shapes(shapes: Shapes | None) -> list[str]:
    return [f"{k}={','.join(map(str, np.atleast_1d(v)))}" for k, v in (shapes or {}).items()]


@contextlib.contextmanager
def _model_files(
    model: Model, signature: str | None, *, is_for_target: bool = True
) -> Iterator[ModelFiles]:
    try:
        with scratch_folder() as folder:
            path = model_path(model, folder, is_for_target=is_for_target)
            yield ModelFiles(path, folder, signature)
    except Error as error:
        # The program speaks of flags and files, which the caller has not seen.
        message = str(error)
        for role, pattern in _UNKNOWN_NAME.items():
            message = re.sub(pattern, rf"the model has no {role} '\1'; its {role}s are:", message)
        error.args = (message,)
        raise


def _judge(words: list[str], operands: list[str], target: Target, output: FilePath | None) -> Reply:
    """Without `output`, findings go to a temporary folder, which stays only if there are some."""
    words = [*words, *flags(target=target_text(target))]
    folder = tempfile.mkdtemp(prefix="opdiff-out-") if output is None else output
    try:
        with contextlib.nullcontext() if isinstance(target, str) else serving(target) as server:
            reply = call([*words, *flags(output=folder)], operands, server)
    finally:
        is_removed = output is None and not any(Path(folder).glob("findings/*"))
        if is_removed:
            shutil.rmtree(folder)
    if is_removed:
        return reply._replace(text=reply.text.partition(f" Details are in {folder}")[0])
    return reply


def _jobs(target: Target, jobs: int | None) -> int | None:
    # A call that waits for another would have that time counted against its timeout.
    if not isinstance(target, str) and jobs not in (None, 1):
        raise Error(f"a backend in this process takes one call at a time, but jobs is {jobs}")
    return jobs if isinstance(target, str) else 1


def evaluate(
    model: Model,
    inputs: Arrays | None = None,
    *,
    profile: str | None = None,
    signature: str | None = None,
    threads: int | None = None,
) -> list[np.ndarray]:
    """Computes the outputs of an ONNX or TFLite model with the reference, in the model's order."""
    with _model_files(model, signature, is_for_target=False) as files:
        given = files.arguments("input", inputs)
        options = flags(input=given, profile=profile, signature=signature, threads=threads)
        reply = call_eval([*options, *flags(output=files.folder)], files.path)
        return [read_output(listed) for listed in reply["outputs"]]


def check(
    model: Model,
    target: Target,
    inputs: Arrays | FilePath | None = None,
    expect: Arrays | FilePath | None = None,
    *,
    shapes: Shapes | None = None,
    signature: str | None = None,
    host: str | None = None,
    profile: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    fail_on: Words | None = None,
    time: Duration | None = None,
    timeout: Duration | None = None,
    keep_weights: bool = False,
    output: FilePath | None = None,
) -> CheckResult:
    """Finds what fails in a model on the target. Inputs that are not given are generated.

    `expect` holds the source framework's outputs for the same inputs. With it, the result's
    `wrong` says whether the exporter or the backend is wrong. Either argument may also be a .npz
    file, or a folder of data sets.
    """
    with _model_files(model, signature) as files:
        options = flags(
            input=files.arguments("input", inputs),
            expect=files.arguments("output", expect),
            shape=_shapes(shapes),
            signature=signature,
            host=host,
            profile=profile,
            rtol=rtol,
            atol=atol,
            fail_on=fail_on,
            time=_duration(time),
            timeout=_duration(timeout),
            keep_weights=keep_weights,
        )
        return check_result(_judge(["check", *options], [files.path], target, output))


def fix(
    model: Model,
    target: Target,
    output: FilePath,
    inputs: Arrays | None = None,
    *,
    shapes: Shapes | None = None,
    signature: str | None = None,
    host: str | None = None,
    fail_on: Words | None = None,
    time: Duration | None = None,
    timeout: Duration | None = None,
) -> FixResult:
    """Rewrites a model around what fails on the target, and writes it to the file `output`."""
    with _model_files(model, signature) as files:
        options = flags(
            input=files.arguments("input", inputs),
            shape=_shapes(shapes),
            signature=signature,
            host=host,
            fail_on=fail_on,
            time=_duration(time),
            timeout=_duration(timeout),
        )
        return fix_result(_judge(["fix", *options], [files.path], target, output))


def test(
    target: Target,
    ops: Words | None = None,
    cases: int | None = None,
    seed: int = 0,
    *,
    time: Duration | None = None,
    types: Words | None = None,
    realistic: bool = False,
    baseline: FilePath | None = None,
    profile: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    fail_on: Words | None = None,
    fail_fast: bool = False,
    timeout: Duration | None = None,
    jobs: int | None = None,
    output: FilePath | None = None,
) -> RunResult:
    """Judges the target on generated cases. Without `cases` or `time`, it takes 30 seconds."""
    options = flags(
        op=ops,
        cases=cases,
        seed=seed,
        time=_duration(time),
        type=types,
        realistic=realistic,
        baseline=baseline,
        profile=profile,
        rtol=rtol,
        atol=atol,
        fail_on=fail_on,
        fail_fast=fail_fast,
        timeout=_duration(timeout),
        jobs=_jobs(target, jobs),
    )
    return run_result(_judge(["test", *options], [], target, output))


# pytest would otherwise collect it from any test file that imports it by name.
test.__test__ = False  # type: ignore[attr-defined]


def run(
    cases: FilePath | Sequence[FilePath],
    target: Target,
    *,
    baseline: FilePath | None = None,
    profile: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    fail_on: Words | None = None,
    timeout: Duration | None = None,
    jobs: int | None = None,
    output: FilePath | None = None,
) -> RunResult:
    """Judges the target on case lines, or on folders in ONNX's test layout such as a finding's."""
    options = flags(
        baseline=baseline,
        profile=profile,
        rtol=rtol,
        atol=atol,
        fail_on=fail_on,
        timeout=_duration(timeout),
        jobs=_jobs(target, jobs),
    )
    listed = [cases] if isinstance(cases, (str, os.PathLike)) else cases
    return run_result(_judge(["run", *options], [os.fspath(c) for c in listed], target, output))


def golden(
    target: Target,
    only: Words | None = None,
    *,
    baseline: FilePath | None = None,
    profile: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: Duration | None = None,
    jobs: int | None = None,
    output: FilePath | None = None,
) -> RunResult:
    """Judges the target on the golden cases, or on those whose names match patterns in `only`."""
    options = flags(
        only=only,
        baseline=baseline,
        profile=profile,
        rtol=rtol,
        atol=atol,
        timeout=_duration(timeout),
        jobs=_jobs(target, jobs),
    )
    return run_result(_judge(["golden", "verify", *options], [], target, output))
