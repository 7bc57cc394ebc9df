"""Second tier. docs/contributing.md says how to install the frameworks."""

import numpy as np
import pytest

import opdiff

pytestmark = [pytest.mark.vendor, pytest.mark.filterwarnings("ignore")]
RANDOM = np.random.default_rng(0)


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    return torch


@pytest.fixture
def keras():
    pytest.importorskip("tensorflow")
    keras = pytest.importorskip("keras")
    keras.utils.set_random_seed(0)
    return keras


def test_torchscript_exports_the_floor_division_of_integers_wrongly(torch):
    class Halve(torch.nn.Module):
        def forward(self, x):
            return x // 2

    x = torch.tensor([-3, -1, 1, 4])
    torch.onnx.export(Halve(), (x,), "m.onnx", opset_version=17, dynamo=False)
    # The accusation holds without opdiff.
    session = pytest.importorskip("onnxruntime").InferenceSession("m.onnx")
    assert session.run(None, {session.get_inputs()[0].name: x.numpy()})[0].tolist() == [-1, 0, 0, 2]
    assert Halve()(x).tolist() == [-2, -1, 0, 2]
    result = opdiff.check_export(Halve(), x, "m.onnx")
    assert (result.wrong, result.passed, result.findings) == ("exporter", False, [])
    assert opdiff.check_export(Halve(), x.abs(), "m.onnx").wrong == "neither"


@pytest.mark.parametrize("dynamo", [False, True])
def test_a_torch_model_with_nested_values_in_training_mode(torch, dynamo):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.norm, self.drop = torch.nn.BatchNorm1d(5), torch.nn.Dropout()
            self.lstm = torch.nn.LSTM(4, 6)

        def forward(self, x, state):
            y, (h, c) = self.lstm(self.drop(self.norm(x.mul_(2))), state)
            return {"y": y, "state": (h, c)}

    net, x, state = Net(), torch.randn(3, 5, 4), (torch.randn(1, 5, 6), torch.randn(1, 5, 6))
    torch.onnx.export(net.eval(), (x.clone(), state), "m.onnx", dynamo=dynamo)
    before = x.clone()
    for inputs in ((x, state), {"state": state, "x": x.numpy()}):
        result = opdiff.check_export(net.train(), inputs, "m.onnx")
        assert (result.wrong, result.passed, len(result.json["expect"]["outputs"])) == (
            "neither",
            True,
            3,
        ), result
    assert net.drop.training and torch.equal(x, before)
    net.norm.eps = 1e-2
    assert opdiff.check_export(net, (x, state), "m.onnx").wrong == "exporter"
    with pytest.raises(opdiff.Error, match="the framework has 1 inputs"):
        opdiff.check_export(torch.nn.ReLU(), x, "m.onnx")


def test_torch_tensors_are_arrays(torch, parse):
    model = parse("g (bfloat16[3,2] x) => (float[3,2] y) { y = Cast<to = 1>(x) }")
    x = torch.randn(2, 3, dtype=torch.bfloat16, requires_grad=True).T
    assert opdiff.evaluate(model, [x])[0].tolist() == x.tolist()


def keras_model(keras):
    # The names are not in the order of the alphabet.
    z, a = keras.Input((4,), 2, name="z"), keras.Input((4,), 2, name="a")
    dense = keras.layers.Dense
    outputs = [dense(3, "tanh", name=name)(x) for name, x in (("y", z), ("b", a), ("m", z - a))]
    return keras.Model([z, a], outputs), list(RANDOM.uniform(-1, 1, (2, 2, 4)).astype("f"))


def test_a_keras_model_in_tflite(keras):
    import tensorflow as tf

    model, inputs = keras_model(keras)
    file = tf.lite.TFLiteConverter.from_keras_model(model).convert()
    result = opdiff.check_export(model, inputs, file)
    assert (result.wrong, result.passed) == ("neither", True), result
    model.get_layer("b").bias.assign(np.full(3, 0.01, "f"))
    result = opdiff.check_export(model, inputs, file)
    assert result.wrong == "exporter" and "output_1" in result.json["expect"]["worst"]["output"]


def test_quantising_is_not_held_against_the_exporter(keras):
    import tensorflow as tf

    model, inputs = keras_model(keras)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [dict(zip("za", inputs, strict=True))]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    file = converter.convert()
    result = opdiff.check_export(model, inputs, file)
    assert (result.wrong, result.passed) == ("neither", True), result
