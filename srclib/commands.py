"""What each command does. Parameters are checked before anything slow is imported."""

import json
import tempfile
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from srclib.errors import InputError, RunError, did_you_mean
from srclib.layout import PUBLIC_STUDIES, STUDIES
from srclib.parameters import Parameters
from srclib.studies.settings import NOTEBOOKS, Cohort

SLOWEST_FIRST = [
    "second_look_gemlr",
    "second_look_kenya",
    "second_look_simulation",
    "kenya",
    "second_look_across",
    "chmi",
]


def _read_file(path: Path | None) -> dict[str, Any]:
    """Every value comes as text, for its declared type to read: YAML's own guesses turn `no` into False."""
    if path is None:
        return {}
    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the parameter file {path}: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form `name: value`.")
    return content


def _flags(options: Namespace) -> dict[str, Any]:
    flags = {
        "quick": getattr(options, "quick", False) or None,
        "n_jobs": options.jobs,
        "scheduler": options.scheduler,
    }
    return {name: value for name, value in flags.items() if value is not None}


def _plan(options: Namespace) -> dict[str, Parameters]:
    """Each notebook's parameters: those under its name, over the seed and `quick` at the top of the file."""
    content, flags = _read_file(options.file), _flags(options)
    Parameters.read(flags)
    flags.pop("n_jobs", None)
    shared = {name: content.pop(name) for name in ("seed", "quick") if name in content}
    for name, section in content.items():
        if name not in NOTEBOOKS:
            raise InputError(
                f"{options.file}: there is no notebook {name!r}. {did_you_mean(name, [*NOTEBOOKS, 'seed'])}"
            )
        if not isinstance(section, dict):
            raise InputError(f"{options.file}: put the parameters of {name} on indented lines below it.")
    plan = {}
    for name in dict.fromkeys([*SLOWEST_FIRST, *NOTEBOOKS]):
        declared = NOTEBOOKS[name]
        inherited = {"chmi": content["chmi"]} if "chmi" in content and "chmi" in declared.model_fields else {}
        try:
            plan[name] = declared.read(shared | inherited | content.get(name, {}) | flags)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return plan


def _tally(results: dict[str, Any]) -> str:
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in Counter(results["verdicts"].values()).items()
    )
    return f"{counts}. {results['not_checked'] or ''}".strip()


def _warn_of_simulation(results: dict[str, dict[str, Any]]) -> None:
    from srclib.data.registry import how_to_get
    from srclib.report.site import stand_ins

    for study in stand_ins(results):
        print(
            f"SIMULATED DATA stood in for {study}, so nothing about the real study was checked. "
            f"{how_to_get(study)}"
        )


def _require_real_data(plan: dict[str, Parameters]) -> None:
    from srclib.data.registry import how_to_get
    from srclib.runner import inputs

    for study in PUBLIC_STUDIES:
        if study in plan and None in inputs(study, plan[study]):
            raise RunError(f"The real data of {study} could not be had. {how_to_get(study)}")


def build(options: Namespace) -> int:
    plan = _plan(options)
    from srclib import runner
    from srclib.report import files, site

    files.check_free(options.out / "html", ["index.html"])
    if options.require_real_data:
        _require_real_data(plan)
    results = runner.run_all(plan, options.out / "runs", options.jobs)
    print("Rendering the site", flush=True)
    site.build({name: results[name] for name in NOTEBOOKS}, options.out / "runs", options.out / "html")
    for study in STUDIES:
        print(f"{study}: {_tally(results[study])}")
    print(f"The book is at {options.out / 'html' / 'index.html'}")
    _warn_of_simulation(results)
    return 0


def _run_one(name: str, p: Parameters, out: Path) -> int:
    from srclib import runner

    print(f"{name}: running", flush=True)
    results = runner.run(name, p, out)
    for line in [_tally(results)] if name in STUDIES else results["values"].get("summary", []):
        print(line)
    print(f"The report is at {out / 'report.html'}")
    _warn_of_simulation({name: results})
    return 0


def _given(options: Namespace) -> dict[str, Any]:
    return _read_file(options.file) | dict(options.pairs) | _flags(options)


def run(options: Namespace) -> int:
    return _run_one(options.notebook, NOTEBOOKS[options.notebook].read(_given(options)), options.out)


def analyse(options: Namespace) -> int:
    named = {name: value for name, value in vars(options).items() if name in Cohort.model_fields and value}
    return _run_one("cohort", Cohort.read(_given(options) | named), options.out)


def verify(options: Namespace) -> int:
    for study in options.studies:
        if study not in STUDIES:
            raise InputError(f"There is no study {study!r}. {did_you_mean(study, STUDIES)}")
    plan = {name: p for name, p in _plan(options).items() if name in (options.studies or STUDIES)}
    from srclib import runner
    from srclib.report import verdicts

    _require_real_data(plan)
    with tempfile.TemporaryDirectory() as scratch:
        results = runner.run_all(plan, Path(scratch), options.jobs)
    failures = []
    for study in filter(results.__contains__, STUDIES):
        print(f"\n{STUDIES[study]}: {_tally(results[study])}")
        for row in verdicts.scoreboard(study, results[study]):
            print(
                f"  {row['verdict']:<12}{row['id']:<30}ours {row['ours']}; published {row['published']} "
                f"({row['tolerance']})"
            )
        if options.record and not results[study]["not_checked"]:
            (verdicts.REFERENCE / f"{study}.json").write_text(
                json.dumps(results[study]["values"], indent=1) + "\n"
            )
        failures += verdicts.failures(study, results[study])
    _warn_of_simulation(results)
    print("", *(f"FAILED: {failure}" for failure in failures), sep="\n")
    print(
        f"{len(failures)} checks failed."
        if failures
        else "Verified: every claim that should hold does, and the values match the record."
    )
    return int(bool(failures))
