"""Copy beside your tests, and put your own backend in place of this one.

`pytest --opdiff-accept` writes known.toml. Later runs fail only on what that file lacks.
"""

from onnx.reference import ReferenceEvaluator

import opdiff


class Backend:
    def __init__(self, model):
        self.names = [each.name for each in model.graph.input]
        self.evaluator = ReferenceEvaluator(model)

    @classmethod
    def prepare(cls, model):
        return cls(model)

    def run(self, inputs):
        return self.evaluator.run(None, dict(zip(self.names, inputs, strict=True)))


test_backend = opdiff.Suite(Backend, ops=["transpose"], cases=100, baseline="known.toml")
