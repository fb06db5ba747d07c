"""Flow diagrams."""

from itertools import pairwise

import pandas as pd

from srclib.report.style import AMBER, BLUE, GREEN, INK, RED, Plot, canvas

Box = tuple[float, float, str, str]
"""Centre x (0 to 1), row from the top, text, colour."""


def _flow(boxes: dict[str, Box], arrows: list[tuple[str, str, str]]) -> Plot:
    rows = max(row for _, row, _, _ in boxes.values()) + 1
    figure, (ax,) = canvas(0.92 * rows)
    ax.set(xlim=(0, 1), ylim=(rows - 0.55, -0.45))
    ax.set_axis_off()
    drawn = {}
    for key, (x, row, text, colour) in boxes.items():
        frame = {"boxstyle": "round,pad=0.5", "facecolor": (colour, 0.16), "edgecolor": colour}
        drawn[key] = ax.text(x, row, text, ha="center", va="center", size=9, bbox=frame).get_bbox_patch()
    for start, end, label in arrows:
        (x0, y0), (x1, y1) = boxes[start][:2], boxes[end][:2]
        style = {
            "arrowstyle": "-|>",
            "color": INK,
            "patchA": drawn[start],
            "patchB": drawn[end],
            "linewidth": 0.9,
        }
        ax.annotate("", (x1, y1), (x0, y0), arrowprops=style)
        if label:
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.text((x0 + x1) / 2, (y0 + y1) / 2, label, size=8.5, ha="center", va="center", bbox=backing)
    steps = [(boxes[start][2], boxes[end][2], label) for start, end, label in arrows]
    return Plot(
        figure,
        pd.DataFrame(steps, columns=["From", "To", "Branch"]).replace("\n", " ", regex=True),
        "Flow diagram",
    )


def cutoff_flow(fdr: float) -> Plot:
    boxes = {
        "sort": (0.15, 0, "Sort one\nantibody's values", BLUE),
        "table": (0.5, 0, "For each value, tabulate\nabove / not above\nagainst the outcome", AMBER),
        "best": (0.85, 0, "Keep the value with\nthe largest χ²", GREEN),
        "correct": (0.85, 1.2, f"Correct all antibodies'\np-values: Benjamini-\nYekutieli at {fdr:.0%}", RED),
        "code": (0.5, 1.2, "Code the selected\nantibodies as 0 or 1", RED),
        "learn": (0.15, 1.2, "Super Learner", BLUE),
    }
    return _flow(boxes, [(start, end, "") for start, end in pairwise(boxes)])


def hybrid_flow(routes: pd.Series, n_selected: int, fdr: float) -> Plot:
    """The hybrid strategy, with the number of antibodies on each branch."""
    n = routes.value_counts().reindex(["normal", "one component", "two components", "no fit"], fill_value=0)
    boxes = {
        "box-cox": (0.36, 0, f"{len(routes)} antibodies: Box-Cox, then\nShapiro-Wilk on the residuals", BLUE),
        "fits": (
            0.62,
            1.15,
            "Eight fits to log10 values. Keep the lowest\nAIC among those that pass Pearson's test",
            AMBER,
        ),
        "normal": (0.1, 2.6, "Welch's\nt-test", GREEN),
        "one component": (0.33, 2.6, "Skew-normal\nlikelihood-ratio test", GREEN),
        "two components": (0.62, 2.6, "Best cut-off's\nχ² test", GREEN),
        "no fit": (0.9, 2.6, "Mann-Whitney\ntest", GREEN),
        "correct": (0.49, 3.7, f"Benjamini-Yekutieli at {fdr:.0%}", RED),
        "learn": (0.49, 4.65, "Super Learner", BLUE),
    }
    arrows = [
        ("box-cox", "fits", f"not normal: {len(routes) - n['normal']}"),
        ("correct", "learn", f"selected: {n_selected}"),
    ]
    for route, count in n.items():
        arrows += [
            (
                "box-cox" if route == "normal" else "fits",
                route,
                f"{route}: {count}".replace(" component", "\ncomponent"),
            ),
            (route, "correct", ""),
        ]
    return _flow(boxes, arrows)


def gemlr_flow() -> Plot:
    boxes = {
        "start": (0.12, 0, "Training:\nk-means on the\nclustering features", BLUE),
        "m": (
            0.47,
            0,
            "M-step: in each cluster, fit\na Gaussian and a logistic\nregression, weighted by membership",
            AMBER,
        ),
        "e": (0.47, 1.3, "E-step: update memberships\nfrom each person's\nfeatures and outcome", AMBER),
        "model": (0.86, 1.3, "Fitted model:\nthe best of\nseveral starts", GREEN),
        "new": (0.12, 2.6, "Prediction:\na new person's\nfeatures", BLUE),
        "weights": (
            0.47,
            2.6,
            "Memberships from the\nGaussians alone; a probability\nfrom each regression",
            GREEN,
        ),
        "mean": (0.86, 2.6, "Their\nweighted mean", RED),
    }
    arrows = [("start", "m", ""), ("m", "e", "repeat until settled"), ("e", "m", ""), ("e", "model", "")]
    return _flow(boxes, [*arrows, ("model", "weights", ""), ("new", "weights", ""), ("weights", "mean", "")])
