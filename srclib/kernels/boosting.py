"""The rounds of gradient boosting in which no tree can split, and only the intercept moves."""

import numpy as np

from srclib.kernels import kernel
from srclib.kernels.logistic import sigmoid


@kernel
def settle(
    margin: np.ndarray, y: np.ndarray, w: np.ndarray, rounds: int, rate: float, min_weight: float
) -> float:
    """The sum of the leaves of `rounds` unsplit trees, by XGBoost's rule with its default λ = 1."""
    offset = 0.0
    for _ in range(rounds):
        gradient = hessian = 0.0
        for i in range(len(y)):
            p = sigmoid(margin[i] + offset)
            gradient, hessian = gradient + w[i] * (p - y[i]), hessian + w[i] * p * (1 - p)
        step = -rate * gradient / (hessian + 1)
        if hessian < min_weight or abs(step) < 1e-9:
            break
        offset += step
    return offset
