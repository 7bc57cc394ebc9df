"""No test here depends on how long anything takes."""

import json
import sqlite3
from pathlib import Path

import onnx
import onnx.parser

GRU = "gru t=3 hidden=4"


def google_file(opdiff, name, milliseconds, host="ci"):
    entries = [
        {
            "name": "BM_a/8",
            "run_type": "iteration",
            "real_time": milliseconds * f,
            "time_unit": "ms",
        }
        for f in (1, 1.01, 0.99)
    ]
    entries.append({"name": "BM_a/8_cv", "run_type": "aggregate", "real_time": float("nan")})
    context = {"host_name": host, "num_cpus": 2, "executable": "./kernels"}
    text = json.dumps({"context": context, "benchmarks": entries}, indent=2)
    (opdiff.folder / f"{name}.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return f"{name}.json"


def test_a_run_is_stored_and_survives_export_and_import(opdiff):
    label = "it's; DROP TABLE runs"
    done = opdiff.json(
        "bench", "run", "-t", opdiff.onnxruntime, GRU, "--label", label, "--processes", 2
    )
    (result,) = done["runs"][0]["results"]
    assert (done["status"], result["outcome"], result["processes"]) == (0, "pass", 2)
    assert all(result[figure] > 0 for figure in ("init", "first", "median", "p95", "memory"))
    assert opdiff("bench", "export", label, "-o", "out.json").returncode == 0
    assert opdiff.json("bench", "import", "out.json", "--db", "copy.db")["runs"] == done["runs"]


def test_a_wrong_result_is_flagged_and_not_timed(opdiff):
    wrong = opdiff.backend("for node in model.graph.node: node.attribute[0].f *= 2")
    line = "gru t=3 hidden=4 clip=0.25"
    done = opdiff.json("bench", "run", "-t", wrong, line)
    (result,) = done["runs"][0]["results"]
    assert (done["status"], result["outcome"], "median" in result) == (1, "mismatch", False)
    compared = opdiff.json("bench", "compare", "-t", opdiff.onnxruntime, "-t", wrong, line)
    assert (compared["status"], compared["results"][0]["ratios"]) == (1, {})


def test_two_live_targets_get_an_interval_for_each_figure(opdiff):
    targets = ["-t", opdiff.onnxruntime] * 2
    done = opdiff.json("bench", "compare", *targets, GRU, "--time", "1s", "--threshold", "1000")
    ratios = done["results"][0]["ratios"]
    assert list(ratios) == ["init", "first", "median", "p95", "memory"]
    assert all(ratio["low"] <= ratio["ratio"] <= ratio["high"] for ratio in ratios.values())


def test_any_model_is_timed_and_says_that_it_is_not_judged(opdiff):
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["" : 17, "com.microsoft" : 1]>
        g (float[2, 3] x) => (float[2, 3] y) { a = Relu(x)  y = com.microsoft.Gelu(a) }""")
    onnx.save(model, opdiff.folder / "model.onnx")
    done = opdiff.json("bench", "run", "-t", opdiff.onnxruntime, "model.onnx", "--processes", 2)
    (result,) = done["runs"][0]["results"]
    assert result["outcome"] == "unjudged" and result["median"] > 0
    assert result["note"].startswith("Incomplete: 1 of 2 nodes verified")


def test_a_wrong_node_flags_a_model_whose_outputs_do_not_show_it(opdiff, real_models):
    delegate = Path(opdiff.program).parent / "libtest_delegate.so"
    target = f"litert:delegate={delegate},delegate.wrong=lstm"
    done = opdiff.json("bench", "run", "-t", target, real_models / "mnist_lstm_int8.tflite")
    assert (done["status"], done["runs"][0]["results"][0]["outcome"]) == (1, "mismatch")


def test_labels_are_compared_and_the_history_shows_the_step(opdiff):
    for name, milliseconds in (("a", 1), ("b", 1.02), ("c", 4), ("d", 4.1)):
        assert opdiff("bench", "import", google_file(opdiff, name, milliseconds)).returncode == 0
    assert [opdiff("bench", "compare", *pair).returncode for pair in ("ab", "bc", "cb")] == [
        0,
        1,
        0,
    ]
    (series,) = opdiff.json("bench", "history")["series"]
    assert [(change["label"], change["change"]) for change in series["changes"]] == [("c", "worse")]
    assert "it has: a; b; c; d" in opdiff.error("bench", "compare", "a", "x")


def test_different_machines_are_not_compared_silently(opdiff):
    opdiff("bench", "import", google_file(opdiff, "a", 1), google_file(opdiff, "b", 1, "laptop"))
    assert "laptop" in opdiff.error("bench", "compare", "a", "b")
    regardless = opdiff("bench", "compare", "a", "b", "--across-machines")
    assert regardless.returncode == 0 and "laptop" in regardless.stderr


def test_other_files_are_refused_and_left_whole(opdiff):
    good = google_file(opdiff, "a", 1)
    before = (opdiff.folder / good).read_bytes()
    assert "not a database" in opdiff.error("bench", "import", good, "--db", good)
    assert (opdiff.folder / good).read_bytes() == before
    (opdiff.folder / "bad.json").write_text("{}")
    assert "bad.json" in opdiff.error("bench", "import", good, "bad.json")
    assert "no history" in opdiff.error("bench", "history")
    opdiff("bench", "import", good)
    sqlite3.connect(opdiff.folder / "opdiff-bench.db").execute("PRAGMA user_version = 2")
    assert "version 2" in opdiff.error("bench", "history")


def test_a_controls_ratios_are_stored_compared_and_exported(opdiff):
    run = ["bench", "run", "-t", opdiff.onnxruntime, GRU, "--processes", 2, "--label", "a"]
    done = opdiff.json(*run, "--control", opdiff.onnxruntime + ",opt=none")
    (result,) = done["runs"][0]["results"]
    assert "opt=none" in result["control"]
    assert list(result["to_control"]) == ["init", "first", "median", "p95"]
    opdiff("bench", "export", "a", "-o", "a.json")
    assert opdiff.json("bench", "import", "a.json", "--db", "copy.db")["runs"] == done["runs"]

    def compare_with_copy(label, time=1, ratio=1, control=result["control"]):
        exported = json.loads((opdiff.folder / "a.json").read_text())
        for entry in exported["benchmarks"]:
            entry.update(opdiff_median_seconds=time, opdiff_median_to_control=ratio)
            entry.update(opdiff_control=control)
        (opdiff.folder / "copy.json").write_text(json.dumps(exported))
        opdiff("bench", "import", "copy.json", "--label", label)
        done = opdiff.json("bench", "compare", "--previous", label, "--markdown", "summary.md")
        median = done["results"][0]["ratios"]["median"]
        return median["change"], median["relative_to_control"]

    compare_with_copy("base")
    assert compare_with_copy("slow machine", time=3) == ("same", True)
    assert compare_with_copy("<b>|slow", time=3, ratio=1.1) == ("worse", True)
    summary = (opdiff.folder / "summary.md").read_text()
    assert r"\<b>\|slow" in summary and "| median | 1.000 | 1.100 | x1.100 (" in summary
    assert compare_with_copy("new control", time=3, ratio=2, control="x") == ("unclear", False)
    opdiff("bench", "history", "--markdown", "summary.md")
    assert r"at \<b>\|slow |" in (opdiff.folder / "summary.md").read_text()
    assert "no run on" in opdiff.error("bench", "compare", "--previous", "a")


def test_a_case_that_the_control_refuses_is_timed_alone(opdiff):
    control = opdiff.backend("raise ValueError('not this one')")
    run = ["bench", "run", "-t", opdiff.onnxruntime, GRU, "--processes", 2, "--json"]
    done = opdiff(*run, "--control", control)
    (result,) = json.loads(done.stdout)["runs"][0]["results"]
    assert (done.returncode, result["processes"], "control" in result) == (0, 2, False)
    assert "not this one" in done.stderr


def test_a_default_precision_is_timed_but_losing_precision_regresses(opdiff):
    coarse = opdiff.backend("""
        import onnx.numpy_helper as arrays
        for tensor in model.graph.initializer:
            rounded = arrays.to_array(tensor).astype("float16").astype("float32")
            tensor.CopyFrom(arrays.from_array(rounded, tensor.name))""")

    def run(label, target):
        done = opdiff.json("bench", "run", "-t", target, GRU, "--processes", 2, "--label", label)
        (result,) = done["runs"][0]["results"]
        return done["status"], result["outcome"], "median" in result

    assert run("exact", opdiff.onnxruntime) == (0, "pass", True)
    assert run("coarse", coarse) == (0, "imprecise", True)
    assert run("promised", coarse + ",precision=f32") == (1, "imprecise", False)
    compare = ["bench", "compare", "--threshold", 1000, "--drift", 1000]
    assert "lost precision" in opdiff(*compare, "exact", "coarse").stdout
    assert [opdiff(*compare, old, "coarse").returncode for old in ("exact", "coarse")] == [1, 0]


def test_threads_reach_the_backend_and_have_their_own_series(opdiff):
    (opdiff.folder / "sitecustomize.py").write_text(
        "import os\n"
        "os.environ['ORT_DISABLE_TELEMETRY'] = '1'\n"
        "import onnxruntime as ort\n"
        "start = ort.InferenceSession.__init__\n"
        "def logged(self, model, settings, **more):\n"
        "    print(settings.intra_op_num_threads, file=open('threads.txt', 'a'), flush=True)\n"
        "    start(self, model, settings, **more)\n"
        "ort.InferenceSession.__init__ = logged\n"
    )
    run = ["bench", "run", GRU, "--processes", 2, "--threads"]
    done = opdiff.json(*run, 2, "-t", opdiff.onnxruntime)
    assert done["runs"][0]["target"].endswith(",threads=2")
    assert set((opdiff.folder / "threads.txt").read_text().split()) == {"2"}
    assert "from 1 to" in opdiff.error(*run, 0, "-t", opdiff.onnxruntime)
    assert "cannot set" in opdiff.error(*run, 2, "-t", "onnx-reference")
