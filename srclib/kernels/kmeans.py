"""Lloyd's k-means. scikit-learn's spends a millisecond a start, more than the EM run that it seeds."""

import numpy as np

from srclib.kernels import kernel


@kernel
def lloyd(X: np.ndarray, w: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, float]:
    """Move `centres` in place until no row changes cluster; return the labels and the inertia."""
    (n, d), k = X.shape, len(centres)
    labels, inertia = np.full(n, -1), 0.0
    for _ in range(100):
        sums, sizes, inertia, moved = np.zeros((k, d)), np.zeros(k), 0.0, False
        for i in range(n):
            nearest, shortest = 0, np.inf
            for c in range(k):
                distance = 0.0
                for j in range(d):
                    distance += (X[i, j] - centres[c, j]) ** 2
                if distance < shortest:
                    nearest, shortest = c, distance
            moved |= labels[i] != nearest
            labels[i] = nearest
            inertia += w[i] * shortest
            sizes[nearest] += w[i]
            for j in range(d):
                sums[nearest, j] += w[i] * X[i, j]
        if not moved:
            break
        for c in range(k):
            for j in range(d if sizes[c] > 0 else 0):
                centres[c, j] = sums[c, j] / sizes[c]
    return labels, inertia


def distinct_partitions(
    X: np.ndarray, w: np.ndarray, k: int, n_starts: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The (labels, centres) that k-means reaches from random rows: each once, the tightest first."""
    found = {}
    for _ in range(n_starts if k > 1 else 1):
        centres = X[rng.choice(len(X), k, replace=False)]
        labels, inertia = lloyd(X, w, centres)
        # Runs that reach one partition under different numberings add up the very same terms.
        found[inertia] = labels, centres
    return [found[inertia] for inertia in sorted(found)]
