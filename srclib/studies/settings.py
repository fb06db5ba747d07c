"""Every notebook's parameters, each with its type, range and help. A study's defaults are its paper's."""

from typing import Annotated, Any, Literal

from pydantic import Field

from srclib.parameters import DataFile, Distinct, Parameters, option

Clusters = Annotated[int, Field(ge=1, le=10)]
Covariance = Literal["full", "tied", "diag", "tied_diag", "spherical", "tied_spherical", "EEV", "VEV"]
Learners = Annotated[list[Literal["LR", "RF", "LDA", "QDA", "XGB"]], Distinct]


class Study(Parameters):
    data_file: DataFile | None = option(None, "A file laid out like the study's own, to use in its place.")


class Kenya(Study):
    fdr: float = option(0.05, "The false discovery rate of the Benjamini-Yekutieli correction.", gt=0, le=1)
    p_value: Literal["nominal", "exact"] = option(
        "nominal", "The p-value of a best cut-off. The paper's is nominal."
    )
    yates: bool = option(True, "Whether the cut-off strategy's χ² has Yates' correction.")
    fit_level: float = option(
        0.01, "The smallest goodness-of-fit p-value of an acceptable mixture.", gt=0, le=1
    )
    bootstrap: Literal["values", "people"] = option("values", "What the cut-offs' intervals resample.")
    n_resamples: int = option(1000, "Bootstrap resamples for the cut-offs.", quick=200, ge=20)
    mtry_grid: Annotated[list[Annotated[int, Field(ge=1)]], Distinct] = option(
        [2, 19, 36], "Features tried at a split of the all-antibody forest."
    )
    n_repeats: int = option(100, "Repeats of that forest's 10-fold cross-validation.", quick=3, ge=1)
    forest_trees: int = option(500, "Trees in that forest.", quick=100, ge=2)
    learners: Learners = option(
        ["LR", "RF", "LDA", "QDA", "XGB"],
        "The Super Learner's library. On 0/1 predictors LDA and QDA sit out, unless they are all there is.",
    )
    n_trees: int = option(1000, "Trees in the Super Learner's forest.", quick=50, ge=1)
    n_folds: int | None = option(None, "Outer folds of the Super Learner; null is leave-one-out.", ge=2)
    inner_folds: int = option(10, "Folds from which the Super Learner takes its weights.", ge=2)


class GeMLRStudy(Study):
    n_folds: int = option(5, "Folds of the cross-validation.", ge=2)
    n_repeats: int = option(20, "Random splits over which the AUC is averaged.", quick=2, ge=2)
    n_clusters_grid: Annotated[list[Clusters], Distinct] = option(
        [2, 3, 4], "The numbers of clusters, C, to compare."
    )
    n_clusters: Clusters = option(2, "C of the model that is fitted on everyone and interpreted.")
    cluster_features: Annotated[list[str], Distinct] | None = option(
        None, "Markers to cluster on; null is the paper's choice."
    )
    alpha: float | None = option(None, "The penalty, λ; null chooses it by cross-validation.", ge=0)
    alpha_rule: Literal["min", "1se"] = option(
        "min", "λ of least deviance, or by the one-standard-error rule."
    )
    l1_ratio: float = option(0.8, "The lasso's share of the penalty.", ge=0, le=1)
    covariance: Covariance = option("full", "The structure of the clusters' covariances.")
    shrinkage: float = option(0.0, "How far covariances shrink towards their diagonal.", ge=0, le=1)
    e_step: Literal["tempered", "ordinary"] = option(
        "tempered", "The authors' code tempers the E-step; their text does not."
    )
    n_init: int = option(20, "k-means starts of each fit.", ge=1)


def _default(name: str, value: Any) -> Any:
    """A shared parameter with one study's default."""
    return Field(value, description=GeMLRStudy.model_fields[name].description)


class Hvtn505(GeMLRStudy):
    n_repeats: int = option(5, "Repeats of the cross-validation.", quick=2, ge=2)
    n_clusters_grid: Annotated[list[Clusters], Distinct] = _default("n_clusters_grid", [2, 3])
    alpha: Annotated[float, Field(ge=0)] | None = _default("alpha", 0.0)


class Vast(GeMLRStudy):
    n_clusters: Clusters = _default("n_clusters", 3)
    shrinkage: Annotated[float, Field(ge=0, le=1)] = _default("shrinkage", 0.9)


class Chmi(GeMLRStudy):
    data_file: DataFile | None = option(
        None, "The trials' table: the authors' 186 × 10 layout, or with a header."
    )
    outcome: str = option("protected", "The outcome's column, in a table with a header.")
    positive: str | None = option(None, "Its value for protected, unless that is 1, yes or true.")
    trial: str = option("trial", "The column that names MAL-068, MAL-071 or MAL-092.")
    alpha_rule: Literal["min", "1se"] = _default("alpha_rule", "1se")


class Protocol(Parameters):
    """The valid protocol, which `analyse` and the comparison across cohorts share."""

    n_folds: int = option(5, "Stratified outer folds.", ge=2)
    n_repeats: int | None = option(
        None, "Their repeats; null is 5, and fewer on large tables.", quick=1, ge=1
    )
    fdr: float = option(0.05, "The false discovery rate of each selection strategy.", gt=0, le=1)
    min_features: int = option(0, "Markers that each strategy keeps even if they do not pass.", ge=0)
    learners: Learners = option(["LR", "RF", "LDA", "QDA", "XGB"], "The Super Learner's library.")
    n_trees: int = option(500, "Trees in each forest.", quick=100, ge=1)
    n_clusters_grid: Annotated[list[Clusters], Distinct] = option([1, 2, 3], "GeM-LR's candidates for C.")


class Cohort(Protocol):
    data_file: DataFile | None = option(None, "Your table; null is the simulated example.")
    outcome: str = option("Status", "The column to predict.")
    positive: str | None = option(None, "Its value that counts as positive, unless that is 1, yes or true.")
    features: list[str] = option([], "Names or patterns of the markers; by default every numeric column.")
    exclude: list[str] = option([], "Names or patterns of columns to leave out.")
    cluster_on: list[str] = option([], "Markers for GeM-LR to cluster on; by default the five most bimodal.")
    adjust: list[str] = option([], "Covariates that enter every model, unpenalised.")
    id: str | None = option(None, "The column that tells which samples are one person's.")
    weights: str | None = option(None, "The column of sampling weights.")
    sheet: str | None = option(None, "The sheet of a workbook.")
    validate_on: DataFile | None = option(None, "A second cohort's table, with the same columns.")
    validate_sheet: str | None = option(None, "The sheet of that table, if it is a workbook.")


class Differences(Parameters):
    n_repeats: int = option(10, "Repeats of each cross-validation.", quick=2, ge=2)


class SecondLookKenya(Study):
    n_repeats: int = option(10, "Repeats of the 10-fold cross-validation.", quick=1, ge=1)
    n_trees: int = option(500, "Trees in each forest.", quick=100, ge=1)
    n_permutations: int = option(200, "Permuted outcomes.", quick=10, ge=2)
    n_resamples: int = option(100, "Bootstrap cohorts in which selection is repeated.", quick=4, ge=2)


class SecondLookGeMLR(Parameters):
    n_repeats: int = option(50, "Random 5-fold splits.", quick=2, ge=2)
    n_permutations: int = option(200, "Permuted outcomes.", quick=5, ge=2)
    n_resamples: int = option(200, "Bootstrap cohorts.", quick=20, ge=2)
    chmi: Chmi | None = option(None, "The CHMI chapter's parameters, with data_file, to include that study.")


class SecondLookAcross(Protocol):
    chmi: Chmi | None = Field(None, description=SecondLookGeMLR.model_fields["chmi"].description)


class SecondLookSimulation(Parameters):
    sizes: Annotated[list[Annotated[int, Field(ge=30)]], Distinct] = option(
        [50, 100, 200, 400, 800], "Training sample sizes."
    )
    strengths: Annotated[list[Annotated[float, Field(ge=0)]], Distinct] = option(
        [0.0, 0.5, 1.0, 2.0], "How far each cluster's coefficients lie from their mean."
    )
    n_markers: int = option(20, "Markers in each cohort.", ge=6)
    n_cohorts: int = option(50, "Cohorts at each size and strength.", quick=2, ge=2)


NOTEBOOKS: dict[str, type[Parameters]] = {
    "kenya": Kenya,
    "hvtn505": Hvtn505,
    "vast": Vast,
    "chmi": Chmi,
    "cohort": Cohort,
    "differences": Differences,
    "gemlr_example": Parameters,
    "second_look_kenya": SecondLookKenya,
    "second_look_gemlr": SecondLookGeMLR,
    "second_look_across": SecondLookAcross,
    "second_look_simulation": SecondLookSimulation,
}
