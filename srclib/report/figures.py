"""Figures of estimates, tests and counts."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
import textalloc
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from srclib.report.style import BLUE, DASHED, GREY, INK, SHAPES, Plot, canvas, colours, legend_above, short


def _rows(names: list[str], ax: Any, size: float = 9) -> None:
    ax.set_yticks(range(len(names)), [short(name) for name in names], size=size)
    ax.set_ylim(len(names) - 0.4, -0.6)


def curves(lines: dict[str, pd.DataFrame], x: str, y: str, marker: str = "") -> Plot:
    """Curves in the unit square against its diagonal. Each table's first two columns are x and y."""
    figure, axes = canvas(3.9, 4.2 if len(lines) == 1 else 6.6)
    used = list(colours(lines).values())
    for k, (name, line) in enumerate(lines.items()):
        dashes = ["-", "--", ":"][used[:k].count(used[k]) % 3]
        axes[0].plot(*line.to_numpy().T[:2], dashes, color=used[k], label=name, marker=marker, markersize=4)
    axes[0].plot([0, 1], [0, 1], **DASHED)
    axes[0].set(xlabel=x, ylabel=y, aspect="equal")
    axes[0].legend(
        **({"loc": "lower right"} if len(lines) == 1 else {"loc": "center left", "bbox_to_anchor": (1, 0.5)})
    )
    return Plot(figure, pd.concat(lines).droplevel(1), f"Curves of {y.lower()} against {x.lower()}")


def roc_curves(lines: dict[str, pd.DataFrame]) -> Plot:
    rates = {name: line.assign(**{"1 - specificity": 1 - line.specificity}) for name, line in lines.items()}
    return curves(
        {name: line[["1 - specificity", "sensitivity"]] for name, line in rates.items()},
        "1 − specificity",
        "Sensitivity",
    )


def ranked_bars(values: pd.Series, label: str, line: float) -> Plot:
    values = values.sort_values(ascending=False)
    figure, axes = canvas(3.3)
    axes[0].bar(values.index, values, color=colours(["RF"])["RF"])
    axes[0].axhline(line, **DASHED)
    axes[0].tick_params(axis="x", rotation=90)
    axes[0].set(xlabel="Antibody", ylabel=label, xlim=(-0.7, len(values) - 0.3))
    return Plot(figure, values.to_frame(label), "Bar chart")


def significance(tests: pd.DataFrame, fdr: float, most: int = 40) -> Plot:
    """A selector's p-values before and after correction, for the `most` smallest."""
    every = tests.sort_values("p", kind="stable")
    tests = every.head(most)
    names = [short(name) for name in tests.index]
    figure, axes = canvas(3.1 + 0.06 * max(map(len, names)))
    ax, places = axes[0], np.arange(len(tests))
    raw, adjusted = (-np.log10(tests[column].clip(lower=1e-300)) for column in ("p", "adjusted p"))
    ax.vlines(places, adjusted, raw, color="#cccccc", linewidth=1, zorder=1)
    ax.scatter(places, raw, 18, "white", edgecolors=GREY, label="Before correction")
    for rows, colour, label in ((tests.selected, BLUE, "selected"), (~tests.selected, GREY, "not selected")):
        ax.scatter(places[rows], adjusted[rows], 30, colour, label=f"Corrected: {label}")
    ax.axhline(-np.log10(fdr), **DASHED, label=f"p = {fdr:g}")
    ax.set_xticks(places, names, rotation=90)
    ax.set(xlabel="Marker", ylabel="−log10 p", xlim=(-0.7, len(tests) - 0.3))
    legend_above(figure, axes)
    return Plot(figure, every, "Dot plot of p-values")


def heatmap(
    panels: dict[str, pd.DataFrame],
    label: str,
    limit: float | None = None,
    shares: bool = False,
    most: int = 50,
) -> Plot:
    """Heatmaps of the `most` largest rows, on one scale that is centred on zero unless they are shares."""
    numbers = pd.concat(panels) if len(panels) > 1 else next(iter(panels.values()))
    panels = {
        title: panel[panel.abs().max(axis=1).fillna(0).rank(ascending=False, method="first") <= most]
        for title, panel in panels.items()
    }
    first = next(iter(panels.values()))
    dense = first.shape[1] > 12
    limit = limit or max(panel.abs().max(axis=None) for panel in panels.values()) or 1
    width = min(7.4, 3 + 1.0 * first.shape[1] * len(panels))
    figure, axes = canvas(
        6.4 if dense else 1.3 + 0.22 * max(len(first), 6), width, columns=len(panels), sharey=True
    )
    for ax, (title, panel) in zip(axes, panels.items(), strict=True):
        image = ax.imshow(
            panel, "Blues" if shares else "RdBu_r", vmin=0 if shares else -limit, vmax=limit, aspect="auto"
        )
        ax.set_xticks(
            range(panel.shape[1]), panel.columns, rotation=90 if dense else 0, size=7.5 if dense else 8.5
        )
        _rows(list(panel.index), ax, 7.5 if dense else 9)
        ax.set_title(title)
        ax.tick_params(length=0)
        sns.despine(ax=ax, left=True, bottom=True)
        for (i, j), value in [] if dense else np.ndenumerate(panel):
            text = "" if np.isnan(value) else "0" if value == 0 else f"{value:.2f}".replace("-", "−")
            ax.text(
                j,
                i,
                text,
                ha="center",
                va="center",
                size=8.5,
                color="white" if abs(value) > 0.6 * limit else INK,
            )
    figure.colorbar(
        image, ax=axes, label=label, shrink=0.9, aspect=6 * figure.get_figheight()
    ).outline.set_visible(False)
    return Plot(figure, numbers, "Heatmap")


def intervals(
    table: pd.DataFrame,
    label: str,
    line: float | None = 0.5,
    bars: bool = False,
    log: bool = False,
    plain: bool = False,
) -> Plot:
    """Estimates with intervals, from the first three columns. A second index level sets them side by side."""
    grouped = table.index.nlevels == 2
    names = list(table.index.unique(0))
    groups = list(table.index.unique(1)) if grouped else [None]
    figure, axes = canvas(
        1.1 + 0.3 * grouped + len(names) * (0.16 + 0.09 * len(groups)), 7.4 if grouped else 6.4
    )
    ax = axes[0]
    palette = (
        dict.fromkeys(names, INK) if plain or (log and not grouped) else colours(groups if grouped else names)
    )
    for key, (value, low, high) in table.iloc[:, :3].iterrows():
        name, group = key if grouped else (key, None)
        siblings = list(table.loc[name].index) if grouped else [None]
        y = names.index(name) + 0.7 * (siblings.index(group) - (len(siblings) - 1) / 2) / len(groups)
        colour = palette[group if grouped else name]
        is_first = grouped and group not in ax.get_legend_handles_labels()[1]
        ax.plot([low, high], [y, y], color=INK if bars else colour, linewidth=1.3)
        if bars:
            ax.barh(y, value, 0.7, color=colour, alpha=0.6)
        else:
            ax.plot(
                value,
                y,
                SHAPES[groups.index(group) % 6],
                color=colour,
                markersize=5,
                label=group if is_first else None,
            )
        if not grouped:
            ax.text(
                1.01,
                y,
                f"{value:.3f}".replace("-", "−"),
                transform=ax.get_yaxis_transform(),
                va="center",
                size=9,
            )
    if line is not None:
        ax.axvline(line, **DASHED | {"zorder": 1.5})
    if log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_minor_formatter("")
    _rows(names, ax)
    ax.set_xlabel(label)
    ax.grid(axis="x")
    ax.set_axisbelow(True)
    legend_above(figure, axes, 2 if max(len(str(group)) for group in groups) > 14 else 5)
    return Plot(figure, table, "Estimates with 95% intervals")


def confusion(counts: pd.DataFrame) -> Plot:
    figure, axes = canvas(2.5, 3.4)
    sns.heatmap(counts, annot=True, fmt="d", cmap="Blues", vmin=0, cbar=False, linewidths=2, ax=axes[0])
    axes[0].tick_params(length=0)
    return Plot(figure, counts.add_prefix("Observed "), "Confusion matrix")


def labelled_points(
    table: pd.DataFrame,
    highlight: pd.Index,
    legend: tuple[str, str],
    line: float | None = None,
    log: bool = False,
) -> Plot:
    """The second column against the first, each point with its name."""
    figure, axes = canvas(5.8)
    ax, marked = axes[0], table.index.isin(highlight)
    for rows, colour, label in zip((marked, ~marked), (BLUE, GREY), legend, strict=True):
        ax.scatter(*table[rows].to_numpy().T, 26, colour, label=label, zorder=3)
    if line is not None:
        ax.axhline(line, **DASHED)
    ax.set(xlabel=table.columns[0], ylabel=table.columns[1])
    if log:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_locator(NullLocator())
    ax.margins(0.09)
    legend_above(figure, axes)
    FigureCanvasAgg(figure).draw()
    figure.set_layout_engine("none")
    # Points that coincide share a label, which no layout could pull apart.
    names = table.index.to_series().groupby([table[column] for column in table]).agg(", ".join)
    x, y = np.transpose(names.index.tolist())
    spacing: dict[str, Any] = {
        "margin": 0.005,
        "min_distance": 0.008,
        "max_distance": 0.3,
        "nbr_candidates": 600,
    }
    look: dict[str, Any] = {"textsize": 8, "textcolor": INK, "linecolor": "#b0b0b0", "linewidth": 0.6}
    textalloc.allocate(
        ax, x, y, list(names), x_scatter=x, y_scatter=y, avoid_label_lines_overlap=True, **spacing, **look
    )
    return Plot(figure, table, "Labelled scatter plot")


def stacked_counts(counts: pd.DataFrame) -> Plot:
    """People by outcome, in a panel for each cluster and a bar for each label of the second index level."""
    clusters = counts.index.unique(0)
    figure, axes = canvas(3.1, columns=len(clusters), sharey=True)
    for ax, cluster in zip(axes, clusters, strict=True):
        counts.loc[cluster].plot.bar(stacked=True, color=colours(counts.columns), rot=0, width=0.7, ax=ax)
        for bars in ax.containers:
            ax.bar_label(
                bars,
                [f"{n:.0f}" if n > counts.max(axis=None) / 12 else "" for n in bars.datavalues],
                label_type="center",
                color="white",
                size=9,
            )
        ax.set(title=cluster, ylabel="People")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    legend_above(figure, axes)
    return Plot(figure, counts, "Stacked bar chart")


def annotation_steps(table: pd.DataFrame) -> Plot:
    """Each cluster's accuracy as forward selection adds features."""
    clusters = list(table.Cluster.unique())
    figure, axes = canvas(2.9, columns=max(len(clusters), 1), sharey=True)
    for ax, cluster in zip(axes, clusters, strict=False):
        steps = table[table.Cluster == cluster]
        bars = ax.bar(steps.Step, steps.Accuracy, 0.65, color=colours(clusters)[cluster])
        ax.bar_label(bars, fmt="{:.2f}", size=9)
        names = [fill(short(name), 9) for name in steps.Feature]
        ax.set_xticks(steps.Step, names, size=8.5)
        ax.set(title=cluster, ylim=(0, 1.08), xlim=(0.4, table.Step.max() + 0.6), xlabel="Feature added")
    axes[0].set_ylabel("Accuracy")
    return Plot(figure, table, "Bar chart")
