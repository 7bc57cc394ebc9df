"""ONNX's own checker must accept every generated model, with its types and declared shapes."""

import sys

CHECKER = """
import onnx

def prepare(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        if model.opset_import[0].version <= onnx.defs.onnx_opset_version():
            with open("invalid.txt", "a") as file:
                print(onnx.printer.to_text(model)[:600], error, file=file)
    else:
        with open("valid.txt", "a") as file:
            print(file=file)
    raise NotImplementedError("this backend only checks models")
"""

GROUPS = (
    "activation,attention,elementwise,gather,layout,matmul,quantize,reduce,sample,signal,softmax"
    ",conv,conv_transpose,fusion,pool"
)


def test_the_checker_accepts_every_case(opdiff):
    (opdiff.folder / "checker.py").write_text(CHECKER)
    target = f"onnx-backend:module=checker,python={sys.executable}"
    opdiff("test", "-t", target, "--op", GROUPS, "--cases", 1500, "-j", 1)
    invalid = opdiff.folder / "invalid.txt"
    assert not invalid.exists(), invalid.read_text()[:3000]
    assert len((opdiff.folder / "valid.txt").read_text()) > 1400
