"""Judging a run's values against the papers' claims, and against the recorded reference run."""

import json
from typing import Any

import yaml

from srclib.layout import ROOT

REPRODUCED, DIFFERS, NOT_CHECKED = "reproduced", "differs", "not checked"
CLAIMS: dict[str, dict[str, dict[str, Any]]] = yaml.safe_load(
    (ROOT / "data" / "claims.yml").read_text(encoding="utf-8")
)
REFERENCE = ROOT / "data" / "reference"
EXACT = 1e-6


def agree(ours: Any, theirs: Any, within: float) -> bool:
    """Numbers agree to a tolerance, lists of numbers in order, and lists of names as sets."""
    if isinstance(ours, list) and isinstance(theirs, list):
        if any(isinstance(item, str) for item in theirs):
            return set(ours) == set(theirs)
        return len(ours) == len(theirs) and all(
            agree(a, b, within) for a, b in zip(ours, theirs, strict=True)
        )
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        return abs(ours - theirs) <= within + 1e-12
    return ours == theirs


def judge(claim: dict[str, Any], value: Any) -> str:
    if value is None:
        return NOT_CHECKED
    holds = value if "holds" in claim else agree(value, claim["published"], claim.get("within", 0))
    return REPRODUCED if holds else DIFFERS


def reference(study: str) -> dict[str, Any]:
    """The values recorded at the paper's settings and seed 0; none for a study without public data."""
    path = REFERENCE / f"{study}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def moved(study: str, values: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """(recorded, ours) for each value that is not the recorded one."""
    return {
        key: (old, values.get(key))
        for key, old in reference(study).items()
        if not agree(values.get(key), old, EXACT)
    }


def failures(study: str, results: dict[str, Any]) -> list[str]:
    """Why a reviewer should not accept this run."""
    claims, values = CLAIMS[study], results["values"]
    found = [
        f"{study}.{key} should hold, but is {show(values.get(key))} ({results['verdicts'][key]})"
        for key, claim in claims.items()
        if "expect" not in claim and results["verdicts"][key] != REPRODUCED
    ]
    for key, (old, new) in moved(study, values).items():
        claim = claims.get(key, {"random": True})
        # The record is seed 0's. Two seeds can each be within tolerance of the paper, and not of each other.
        comparable = "within" in claim and results["parameters"]["seed"] == 0
        if not claim.get("random") or (comparable and not agree(new, old, claim["within"])):
            found.append(f"{study}.{key} is {show(new)}, but {show(old)} was recorded")
    return found


def show(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {show(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(show, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "no value" if value is None else str(value)


def scoreboard(study: str, results: dict[str, Any]) -> list[dict[str, Any]]:
    """A row a claim, with everything that a page or a terminal shows of it."""
    rows = []
    for key, claim in CLAIMS[study].items():
        verdict = results["verdicts"][key]
        sentence = claim.get("says") or claim["holds"]
        unjudged = results["not_checked"] or "This run cannot compute it."
        note = {DIFFERS: claim.get("reason", "The reason is unknown."), NOT_CHECKED: unjudged}.get(
            verdict, ""
        )
        rows.append(
            claim
            | {
                "id": key,
                "claim": sentence[0].upper() + sentence[1:],
                "published": show(claim.get("published", True)),
                "ours": show(results["values"].get(key)),
                "tolerance": f"± {claim['within']}"
                if "within" in claim
                else "as stated"
                if "holds" in claim
                else "exact",
                "verdict": verdict,
                "evidence": results["evidence"].get(key, ""),
                "note": note,
            }
        )
    return rows
