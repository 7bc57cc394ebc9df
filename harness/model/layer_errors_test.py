"""The results that `check` stores, and their page. The page is tested in headless Chromium."""

import json
import math

import numpy as np
import onnx
import pytest

MARKUP = "</script><img src=x onerror=alert(1)>"
WRONG_ROW = """
for node in model.graph.node:
    for k, port in enumerate(model.graph.output):
        if node.op_type == 'Sin' and port.name == node.output[0]: outputs[k][..., 2, :] += 0.5
"""


@pytest.fixture
def checked(opdiff, save_model, faulty):
    """Checks a model on a right target, and on one whose Sin is wrong in one row."""
    model = save_model(
        """g (float[1, 2, 4, 6] x) => (float[1, 3, 4, 6] y) {
            a = Conv(x, v) b = Relu(a) c = Conv(b, w) y = Sin(c) }""",
        v=(64, 2, 1, 1),
        w=(3, 64, 1, 1),
    )
    model.graph.node[3].name = MARKUP
    onnx.save(model, opdiff.folder / "model.onnx")
    opdiff("check", "model.onnx", "-t", opdiff.onnxruntime, "-t", faulty(WRONG_ROW))
    return opdiff.stored_checks()


def test_each_layer_has_its_error_and_a_wrong_one_has_its_maps(opdiff, checked):
    right, wrong = checked
    assert right["first_wrong"] is None
    # Where a Relu cuts a bound short, its middle would put a right result at the limit.
    assert 0 < right["layers"][1]["error"]["share"] < 0.9
    assert wrong["first_wrong"] == 3
    assert [layer["state"] for layer in wrong["layers"]] == ["verified"] * 3 + ["mismatch"]
    error = wrong["layers"][3]["error"]
    assert (error["wrong"], error["elements"], error["index"][2]) == (18, 72, 2)
    assert math.isclose(error["error"], 0.5, rel_tol=0.01)
    assert math.isclose(error["share"], error["error"] / error["allowance"], rel_tol=0.02)
    image = np.reshape(error["maps"][1]["levels"], (4, 6))
    assert (image == np.array([[0], [0], [99], [0]])).all()

    # Only the file that says so holds anything of the user's.
    files = [path for path in (opdiff.folder / "opdiff-out").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"onerror" in path.read_bytes()] == [
        "check-private.json"
    ]
    opdiff("report", "opdiff-out", "-o", "page.html", "-o", "all.json")
    assert MARKUP not in (opdiff.folder / "page.html").read_text()
    assert opdiff.json("report", "all.json", "-o", "again.json")["checks"] == checked

    opdiff("run", "slice shape=4 starts=0 ends=2", "-t", opdiff.onnxruntime)
    done = opdiff("report", "opdiff-out", "-o", "matrix.html")
    assert "the results of `check` are left out" in done.stderr
    assert "onerror" not in (opdiff.folder / "matrix.html").read_text()


def test_report_refuses_results_that_it_cannot_draw(opdiff):
    head = {"format": "opdiff-checks", "version": 1}
    for text, output, message in [
        (json.dumps(head | {"version": 2}), "a.html", "it is of version 2"),
        (json.dumps(head)[:-1], "a.html", "it is damaged"),
        (json.dumps(head | {"checks": [{}]}), "a.html", "it has no layers"),
        (json.dumps(head | {"checks": []}), "a.toml", "-o must end in .html or .json"),
    ]:
        (opdiff.folder / "check-private.json").write_text(text)
        assert message in opdiff.error("report", ".", "-o", output)


def test_a_verdict_is_given_where_nothing_can_be_stored(opdiff, save_model):
    save_model("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    done = opdiff("check", "model.onnx", "-t", opdiff.onnxruntime, "-o", "model.onnx/out")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Passed.")
    assert "are not stored" in done.stderr


@pytest.mark.vendor
def test_the_page_marks_the_first_wrong_layer_and_opens_its_heat_map(opdiff, checked, open_page):
    opdiff("report", "opdiff-out", "-o", "page.html")
    page = open_page("page.html")
    right, wrong = page.locator("section").all()
    assert (right.locator("text.first").count(), wrong.locator("text.first").count()) == (0, 1)
    wrong.locator(".plot").scroll_into_view_if_needed()
    limit = wrong.locator("path.dashed").bounding_box()["y"]
    point = wrong.locator(".points[data-tone=wrong]").bounding_box()
    assert point["y"] < limit < wrong.locator(".points[data-tone=right]").bounding_box()["y"]

    page.mouse.click(point["x"], point["y"])
    details = page.locator("#details")
    assert MARKUP in details.inner_text()
    assert "18 of the 72 elements" in details.inner_text()
    assert details.locator("figure").last.locator(".cell").count() == 6
    assert page.locator("img").count() == 0

    page.keyboard.press("Escape")
    wrong.locator(".plot").focus()
    for key in "Home", "ArrowRight":
        page.keyboard.press(key)
    assert "Relu" in right.locator(".status").inner_text()
    page.keyboard.press("Enter")
    assert "verified; off by" in details.inner_text()
    page.keyboard.press("Escape")
    page.fill("#search", "ONERROR")
    assert "wrong values" in wrong.locator(".status").inner_text()
    page.select_option("#scale", "error")
    assert wrong.locator(".allowances").count() == 1


@pytest.mark.vendor
def test_the_page_shows_what_ran_on_the_cpu(opdiff, real_models, open_page):
    opdiff("check", real_models / "yolo_neck_int8.tflite", "-t", "rules:nnapi-29")
    on_cpu = [layer["op"] for layer in opdiff.stored_checks()[0]["layers"] if "on_cpu" in layer]
    assert on_cpu.count("RESIZE_NEAREST_NEIGHBOR") == 2 and "CONV_2D" not in on_cpu
    opdiff("report", "opdiff-out", "-o", "page.html")
    page = open_page("page.html")
    assert page.locator(".shade").get_attribute("d").count("M") == len(on_cpu)
