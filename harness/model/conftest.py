"""Fixtures for `check` and `fix`: a user's model, and ONNX Runtime with a planted fault."""

import os
import textwrap
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

HEAD = '<ir_version: 9, opset_import: ["" : {}, "mine" : 1, "com.microsoft" : 1]>\n'
FAULTY = """
import numpy as np, onnxruntime, types
settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads, settings.log_severity_level = 1, 4
{on_load}
session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
def run(inputs):
    outputs = session.run(None, dict(zip([port.name for port in session.get_inputs()], inputs)))
{on_run}
    return outputs
return types.SimpleNamespace(run=run)
"""


@pytest.fixture
def save_model(opdiff):
    """Writes model.onnx from its text. Each keyword is a weight: an array, or a shape."""

    def save(text, opset=17, **weights):
        model = onnx.parser.parse_model(HEAD.format(opset) + text)
        random = np.random.default_rng(0)
        for name, value in weights.items():
            array = random.uniform(-1, 1, value).astype("f") if isinstance(value, tuple) else value
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        onnx.save(model, opdiff.folder / "model.onnx")
        return model

    return save


@pytest.fixture
def faulty(opdiff):
    """Its statements may change a run's `outputs`. They see `inputs` and the `nodes`' types."""

    def target(on_run="pass", on_load=""):
        on_run = textwrap.indent(textwrap.dedent(on_run), "    ")
        return opdiff.backend(FAULTY.format(on_load=on_load, on_run=on_run))

    return target


@pytest.fixture
def failing_inputs():
    default = Path(__file__).parents[3] / "shared" / "failing"
    folder = Path(os.environ.get("OPDIFF_FAILING", default))
    if not folder.is_dir():
        pytest.skip("the folder of inputs that once failed is absent; OPDIFF_FAILING names one")
    return folder
