import json
import shutil
from xml.etree import ElementTree

CAMPAIGN = ["--op", "lstm", "--cases", 300]
MARKUP = "</script><img src=x> | *a* & ]]> \x01"


def cells(matrix):
    return {(row["op"], row["feature"]): row["cells"][0] for row in matrix["rows"]}


def test_shards_merge_as_one_run_and_only_the_cause_is_blamed(opdiff):
    target = opdiff.mutant("lstm_input_forget_ignored")
    whole = opdiff.json("test", "-t", target, *CAMPAIGN, "-o", "whole")
    for shard in 1, 3:
        opdiff("test", "-t", target, *CAMPAIGN, "--shard", f"{shard}/3", "-o", f"shards/{shard}")
    partial = opdiff("report", "shards", "-o", "m.md")
    assert (partial.returncode, "missing shards: 2/3" in partial.stdout) == (1, True)
    opdiff("test", "-t", target, *CAMPAIGN, "--shard", "2/3", "-o", "shards/2")
    shutil.copytree(opdiff.folder / "shards/2", opdiff.folder / "shards/copy")
    merged = opdiff.json("report", "shards", "-o", "m.md")
    assert (merged["status"], merged["targets"][0]["counts"]) == (0, whole["counts"])
    causes = [[(each["id"], each["cause"]) for each in run["findings"]] for run in (merged, whole)]
    assert causes[0] == causes[1]
    for matrix in merged, opdiff.json("report", "whole/results.json", "-o", "m.md"):
        wrong = [row for row, cell in cells(matrix).items() if cell["state"] == "silently wrong"]
        assert wrong == [("lstm", "input_forget=1")]
        assert cells(matrix)["lstm", "c0"]["state"] == "correct"
        assert matrix["findings"][0]["picture"]


def test_a_form_of_the_other_format_is_not_called_untested(opdiff):
    opdiff("test", "-t", "rules:snpe", "-t", "rules:vx", *CAMPAIGN)
    matrix = opdiff.json("report", "opdiff-out", "-o", "m.md")
    absent = {row["feature"]: [cell is None for cell in row["cells"]] for row in matrix["rows"]}
    assert (absent["type=int8"], absent["type=float16"]) == ([True, False], [False, True])


def test_default_activations_are_blamed_where_writing_them_out_is_refused(opdiff):
    (opdiff.folder / "rules.toml").write_text(
        'name = "mine"\nformats = ["onnx"]\n[[rule]]\nwhen = "attribute = activations"\n'
        'outcome = "refused"\nsays = "no"\nsource = "this test"\n'
    )
    opdiff("test", "-t", "rules:file=rules.toml", *CAMPAIGN)
    matrix = cells(opdiff.json("report", "opdiff-out", "-o", "m.md"))
    refused = {row for (_, row), cell in matrix.items() if cell["state"] == "refused"}
    assert {"activations=Sigmoid", "activations=Tanh"} < refused
    assert all(row.startswith("activations=") for row in refused)


def test_one_wrong_activation_does_not_blame_the_others_in_its_list(opdiff):
    opdiff("test", "-t", "onnxruntime", "--op", "lstm,gru", "--cases", 1200)
    matrix = cells(opdiff.json("report", "opdiff-out", "-o", "m.md"))
    wrong = [row for (_, row), cell in matrix.items() if cell["state"] == "silently wrong"]
    assert [row for row in wrong if "activation" in row] == ["activations=ThresholdedRelu()"] * 2


def test_a_backends_text_stays_text_in_every_format(opdiff):
    target = opdiff.backend(f"raise ValueError({MARKUP!r})")
    opdiff("test", "-t", target, "--op", "gru", "--cases", 2)
    files = ["m.html", "m.md", "m.xml", "m.json", "m.toml"]
    opdiff("report", "opdiff-out", *(f"--output={name}" for name in files))
    html, markdown, junit, data, _ = ((opdiff.folder / name).read_text() for name in files)
    assert "<img" not in html
    assert r"\</script>\<img src=x> \| \*a\*" in markdown
    assert MARKUP[:-2] in ElementTree.fromstring(junit).find(".//skipped").text
    assert MARKUP in json.loads(data)["findings"][0]["evidence"]
    assert opdiff.json("run", "gru", "-t", target, "--baseline", "m.toml")["findings"][0]["known"]


def test_a_baseline_fails_only_on_new_findings_and_diff_tells_them_apart(opdiff):
    def campaign(fault, folder, *more):
        return opdiff.json("test", "-t", opdiff.mutant(fault), *CAMPAIGN, "-o", folder, *more)

    assert campaign("lstm_input_forget_ignored", "old")["status"] == 1
    opdiff("report", "old", "-o", "known.toml")
    baseline = opdiff.folder / "known.toml"
    # Another release of opdiff may give the cause other words, and another id.
    reviewed = "# reviewed\n" + baseline.read_text().replace('id = "', 'id = "x')
    baseline.write_text(reviewed)
    same = campaign("lstm_input_forget_ignored", "same", "--baseline", baseline, "--seed", 7)
    assert (same["status"], [each["known"] for each in same["findings"]]) == (0, [True])
    other = campaign("lstm_clip_ignored", "new", "--baseline", baseline)
    assert other["status"] == 1
    assert list(other["targets"][0]["gone"].values()) == ["mismatch lstm: input_forget is ignored"]
    opdiff("report", "new", "-o", baseline)
    assert baseline.read_text().startswith(reviewed)
    assert baseline.read_text().count("[[known]]") == 2

    assert opdiff("diff", "old", "same").returncode == 0
    difference = opdiff.json("diff", "old", "new")
    ((broken,), (fixed,)) = (difference["targets"][0][key] for key in ("broken", "fixed"))
    assert (difference["status"], broken["confirmed"], fixed["confirmed"]) == (1, True, True)
    assert ("clip" in broken["cause"], "input_forget" in fixed["cause"]) == (True, True)


def test_a_baseline_knows_a_refusal_by_its_case_and_not_its_id(opdiff):
    refused = ["resize shape=2 sizes=3", "-t", "rules:snpe"]
    assert opdiff.json("run", *refused)["counts"] == {"refused": 1}
    opdiff("report", "opdiff-out", "-o", "known.toml")
    baseline = opdiff.folder / "known.toml"
    baseline.write_text(baseline.read_text().replace('id = "', 'id = "x'))
    command = ["test", "-t", "rules:snpe", "--op", "resize", "--cases", 300]
    findings = opdiff.json(*command, "--baseline", baseline)["findings"]
    assert ["five axes" in each["cause"] for each in findings if each["known"]] == [True]


def test_bad_arguments_are_named(opdiff):
    assert "no results.db or results.json" in opdiff.error("report", ".", "-o", "m.html")
    assert "must end in" in opdiff.error("report", ".", "-o", "m.pdf")
    (opdiff.folder / "results.json").write_text("{")
    assert "cannot read the results in" in opdiff.error("diff", ".", ".")
