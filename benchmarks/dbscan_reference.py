"""The DBSCAN-Martingale as its paper describes it: scikit-learn's DBSCAN, called at each level."""

import numpy as np
from sklearn.cluster import DBSCAN


def reference_clusters(points: np.ndarray, radii: np.ndarray, min_points: int) -> np.ndarray:
    """One realisation: each point's cluster, from 0, or -1."""
    found = np.full(len(points), -1)
    for radius in radii:
        labels = DBSCAN(eps=radius, min_samples=min_points).fit_predict(points.astype(float))
        for cluster in range(labels.max() + 1):
            new = (labels == cluster) & (found == -1)
            if new.sum() >= min_points:
                found[new] = found.max() + 1
    return found
