"""A small ReLU network with a logistic output, fitted by L-BFGS.

`theta` holds, unit after unit, the incoming weights and then the bias. `activity` has a row a unit, the
inputs first, and a column a sample.
"""

import math

import numpy as np

from srclib.kernels import kernel
from srclib.kernels.logistic import add_multiple, dot

MEMORY = 10


@kernel
def forward(theta: np.ndarray, sizes: np.ndarray, activity: np.ndarray) -> None:
    """Fill `activity` from its input rows. Its last row becomes the logit."""
    n, at, first = activity.shape[1], 0, 0
    for layer in range(1, len(sizes)):
        fan_in = sizes[layer - 1]
        for unit in range(first + fan_in, first + fan_in + sizes[layer]):
            output, bias = activity[unit], theta[at + fan_in]
            for i in range(n):
                output[i] = bias
            for source in range(fan_in):
                add_multiple(output, theta[at + source], activity[first + source])
            for i in range(n if layer < len(sizes) - 1 else 0):
                output[i] = max(output[i], 0.0)
            at += fan_in + 1
        first += fan_in


@kernel
def objective(
    theta: np.ndarray, sizes: np.ndarray, activity: np.ndarray, y: np.ndarray, w: np.ndarray, decay: float
) -> tuple[float, np.ndarray]:
    """The weighted log-loss plus decay/2 × the squared weights, and its gradient."""
    forward(theta, sizes, activity)
    n = len(y)
    loss = 0.0
    gradient = np.empty(len(theta))
    errors = np.zeros(activity.shape)
    for i in range(n):
        logit = activity[-1, i]
        odds = math.exp(-abs(logit))
        loss += w[i] * (max(logit, 0.0) + math.log(1 + odds) - y[i] * logit)
        errors[-1, i] = w[i] * ((1.0 if logit > 0 else odds) / (1 + odds) - y[i])
    at, end = len(theta), len(activity)
    for layer in range(len(sizes) - 1, 0, -1):
        fan_in = sizes[layer - 1]
        first = end - sizes[layer] - fan_in
        for unit in range(end - 1, end - sizes[layer] - 1, -1):
            at -= fan_in + 1
            error, output = errors[unit], activity[unit]
            for i in range(n if layer < len(sizes) - 1 else 0):
                error[i] *= output[i] > 0
            gradient[at + fan_in] = error.sum()
            for source in range(fan_in):
                weight = theta[at + source]
                loss += 0.5 * decay * weight**2
                gradient[at + source] = dot(error, activity[first + source]) + decay * weight
                if layer > 1:
                    add_multiple(errors[first + source], weight, error)
        end -= sizes[layer]
    return loss, gradient


@kernel
def train(
    theta: np.ndarray,
    sizes: np.ndarray,
    activity: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    decay: float,
    max_iter: int,
    tol: float,
) -> int:
    """Improve `theta` in place; return the number of iterations."""
    loss, gradient = objective(theta, sizes, activity, y, w, decay)
    steps = np.zeros((MEMORY, len(theta)))
    changes = np.zeros((MEMORY, len(theta)))
    inverse_curvatures = np.zeros(MEMORY)
    projections = np.zeros(MEMORY)
    stored = 0
    scale = 1.0
    for iteration in range(1, max_iter + 1):  # noqa: B007
        uphill = gradient.copy()
        for age in range(stored - 1, max(stored - MEMORY, 0) - 1, -1):
            m = age % MEMORY
            projections[m] = inverse_curvatures[m] * dot(steps[m], uphill)
            add_multiple(uphill, -projections[m], changes[m])
        add_multiple(uphill, scale - 1, uphill.copy())
        for age in range(max(stored - MEMORY, 0), stored):
            m = age % MEMORY
            add_multiple(uphill, projections[m] - inverse_curvatures[m] * dot(changes[m], uphill), steps[m])

        length, slope = 1.0, dot(gradient, uphill)
        add_multiple(theta, -length, uphill)
        new_loss, new_gradient = objective(theta, sizes, activity, y, w, decay)
        while new_loss > loss - 1e-4 * length * slope and length > 1e-6:
            add_multiple(theta, 0.75 * length, uphill)
            length /= 4
            new_loss, new_gradient = objective(theta, sizes, activity, y, w, decay)

        curvature, steepest = length * (slope - dot(new_gradient, uphill)), 0.0
        m = stored % MEMORY
        for j in range(len(theta)):
            steepest = max(steepest, abs(new_gradient[j]))
            if curvature > 1e-14:
                steps[m, j], changes[m, j] = -length * uphill[j], new_gradient[j] - gradient[j]
        if curvature > 1e-14:
            inverse_curvatures[m] = 1 / curvature
            scale = curvature / dot(changes[m], changes[m])
            stored += 1
        if steepest < tol or loss - new_loss < 2e-9:
            break
        loss, gradient = new_loss, new_gradient
    return iteration
