"""Planted faults of LSTM, on which `fix` is measured. They are model-written."""

from .catalogue import Catalogue, Faulty
from .graph import Graph, attribute, ones_except

FAULTS = Catalogue()
BIAS = 3


@FAULTS.add("torch_crnn")
def lstm_loses_its_recurrent_bias(graph: Graph) -> Faulty:
    for lstm in graph.find("LSTM"):
        if len(lstm.input) > BIAS and lstm.input[BIAS]:
            rows = 4 * attribute(lstm, "hidden_size")
            graph.change_input(lstm, BIAS, graph.times(ones_except((2 * rows,), slice(rows, None))))
            yield lstm


@FAULTS.add("torch_crnn")
def lstm_has_float16_weights(graph: Graph) -> Faulty:
    for lstm in graph.find("LSTM"):
        for weights in (1, 2):
            graph.change_input(lstm, weights, graph.through_float16)
        yield lstm
