"""End to end, through real kernels."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest

from srclib import runner
from srclib.cli import main
from srclib.data.simulate import simulate
from srclib.layout import ROOT
from srclib.studies.settings import NOTEBOOKS

SEROBOOK = [sys.executable, "-c", "import sys; from srclib.cli import main; sys.exit(main())"]


def serobook(*arguments):
    return main([str(argument) for argument in arguments])


def results(folder):
    return json.loads((folder / "results.json").read_text())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_misspelt_parameter_is_refused_before_anything_heavy_loads(tmp_path):
    check = "import sys; from srclib.cli import main; sys.exit(main() + ('numpy' in sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", check, "run", "vast", "-p", "sed", "7", "--out", tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Did you mean 'seed'" in done.stderr and not (tmp_path / "out").exists()


def test_help_lists_the_parameters(capsys):
    with pytest.raises(SystemExit):
        serobook("run", "vast", "--help")
    assert "shrinkage = 0.9" in capsys.readouterr().out


def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    command = [
        sys.executable,
        "-m",
        "papermill",
        ROOT / "notebooks/gemlr_example.ipynb",
        tmp_path / "out.ipynb",
        "-p",
        "sed",
        "7",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and "Did you mean 'seed'" in done.stderr


def test_without_data_a_study_is_simulated_and_says_so(no_data, tmp_path, capsys):
    assert serobook("run", "hvtn505", "--quick", "--jobs", 1, "--out", tmp_path / "out") == 0
    record, report = results(tmp_path / "out"), (tmp_path / "out" / "report.html").read_text()
    assert record["data"]["simulated"] and set(record["verdicts"].values()) == {"not checked"}
    assert (
        report.count("<figure") <= report.count("Simulated data.")
        and "says nothing about the real study" in report
    )
    assert "SEROBOOK_DATA" in capsys.readouterr().out.splitlines()[-1]
    assert (
        serobook("verify", "hvtn505")
        == serobook("build", "--require-real-data", "--out", tmp_path / "book")
        == 1
    )


def test_a_changed_analysis_is_not_called_a_reproduction(real, tmp_path):
    (tmp_path / "p.yml").write_text(f"e_step: ordinary\nn_repeats: 2\ndata_file: {real('hvtn505')}")
    assert (
        serobook(
            "run",
            "hvtn505",
            "-f",
            tmp_path / "p.yml",
            "-p",
            "n_clusters_grid",
            "[2]",
            "--out",
            tmp_path / "out",
        )
        == 0
    )
    record = results(tmp_path / "out")
    assert set(record["verdicts"].values()) == {"not checked"} and "e_step" in record["not_checked"]
    assert "gemlr_auc" in (tmp_path / "out/tables/table-moved.csv").read_text()
    assert not any(
        str(real("hvtn505").parent).encode() in content for content in snapshot(tmp_path / "out").values()
    )


def test_verify_passes_and_then_fails_when_a_method_is_broken(real, tmp_path, monkeypatch, capsys):
    real("hvtn505")
    assert serobook("verify", "hvtn505") == 0
    sabotage = "from srclib import GeMLR as G; f = G._probability; G._probability = lambda s, X: 1 - f(s, X)"
    notebook = runner.source("hvtn505")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(sabotage))
    notebook.cells.insert(0, notebook.cells.pop(1))
    monkeypatch.setattr(runner, "source", lambda name: notebook)
    assert serobook("verify", "hvtn505", "--jobs", 1) == 1
    assert "FAILED: hvtn505.gemlr_beats_cp should hold" in capsys.readouterr().out


def test_the_cache_covers_code_parameters_data_and_versions_but_not_prose(tmp_path, monkeypatch):
    for folder in ("notebooks", "data", "srclib"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(runner, "ROOT", tmp_path)
    monkeypatch.setattr(runner, "PACKAGE", tmp_path / "srclib")
    table, notebook = tmp_path / "t.txt", tmp_path / "notebooks/vast.ipynb"
    table.write_text("1 2")

    def key(**given):
        return runner.cache_key("vast", NOTEBOOKS["vast"].read({"data_file": table} | given))

    def edit(path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return key()

    keys = [key()]
    assert edit(notebook, "## The data", "## Data") == key(n_jobs=1) == keys[0]
    keys += [key(seed=1), edit(notebook, "design.interpret()", "design.interpret(2)"), edit(table, "2", "3")]
    keys += [
        edit(tmp_path / "srclib/models/gemlr.py", "49", "48"),
        edit(tmp_path / "data/claims.yml", "0.68", "0.69"),
    ]
    monkeypatch.setattr(runner, "library_versions", lambda: {"numpy": "0"})
    assert len({*keys, key()}) == 7


def test_only_a_changed_or_damaged_run_is_repeated(tmp_path, capsys):
    def is_repeated(seed):
        runner.run_all({"gemlr_example": NOTEBOOKS["gemlr_example"].read({"seed": seed})}, tmp_path, 1)
        return "running" in capsys.readouterr().out

    assert [is_repeated(0), is_repeated(0), is_repeated(1)] == [True, False, True]
    (tmp_path / "gemlr_example/results.json").unlink()
    assert is_repeated(1)


def test_users_text_stays_text_in_a_report_with_every_option(tmp_path):
    names = ["<script>alert(1)</script>", "{glue}`x`", "$x^$", "=CMD()", "_a|b*", "IgG"]
    made, rng = simulate(60, 6, effect=1.2), np.random.default_rng(0)
    table = pd.DataFrame(made.densities, columns=names).assign(
        Flat=1, Site=rng.choice(["@A", "<b>B"], 60), W=rng.uniform(1, 2, 60)
    )
    table = table.assign(Status=np.where(made.y, "<i>$ill^$", "=well"), Person=[f"p{k}" for k in range(60)])
    table.loc[3, "IgG"] = np.nan
    pd.concat([table, table[:10]]).to_csv(tmp_path / "a {b}.csv", index=False)
    options = [
        "--outcome",
        "Status",
        "--positive",
        "<i>$ill^$",
        "--adjust",
        "Site",
        "--id",
        "Person",
        "--weights",
        "W",
    ]
    options += [
        "--cluster-on",
        "$x^$",
        "--validate-on",
        tmp_path / "a {b}.csv",
        "-p",
        "n_clusters_grid",
        "2",
        "--quick",
    ]
    assert serobook("analyse", tmp_path / "a {b}.csv", *options, "--out", tmp_path / "{out}") == 0
    report, values = (tmp_path / "{out}/report.html").read_text(), results(tmp_path / "{out}")["values"]
    assert (
        values["features"] == names
        and set(values["selected"]) == {"rank", "cutoff", "hybrid"}
        and len(values["auc"]) == 7
    )
    assert "&lt;script&gt;alert(1)" in report and not any(
        tag in report for tag in ("<script", "<i>", "<b>", 'src="http')
    )
    assert all(
        words in report
        for words in (
            "Column Flat",
            "stay marginal",
            "60 people",
            "weights apply",
            "chained equations",
            "second cohort",
        )
    )
    cells = [
        cell
        for path in (tmp_path / "{out}/tables").iterdir()
        for row in csv.reader(path.read_text("utf-8-sig").splitlines())
        for cell in row
    ]
    assert "'=CMD()" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


def test_a_failed_run_leaves_the_previous_output_whole(tmp_path, capsys):
    assert serobook("run", "gemlr_example", "--out", tmp_path) == 0
    before = snapshot(tmp_path)
    assert serobook("run", "cohort", "-p", "n_folds", 99, "--out", tmp_path) == 2
    assert snapshot(tmp_path) == before
    assert (
        capsys.readouterr().err.strip()
        == "serobook: 99 folds need at least 99 people in each class, but there are 60 positive "
        "and 60 negative."
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_worker_and_one_message(tmp_path, stop):
    command = [*SEROBOOK, "run", "second_look_simulation", "--jobs", "2", "--out", tmp_path / "out"]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while (
        len(children := psutil.Process(process.pid).children(recursive=True)) < 4 and process.poll() is None
    ):
        time.sleep(0.2)
    os.kill(process.pid, stop)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, "serobook: interrupted. Earlier output is as it was.\n")
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert not Path(tmp_path, "out").exists()
