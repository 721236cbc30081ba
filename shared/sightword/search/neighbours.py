"""The graph that joins each embedding to those nearest it, and diffusion over that graph."""

from typing import NamedTuple, Self

import numpy as np

from sightword.runtime.kernels import kernel

NEIGHBOURS = 10
FALLOFF = 0.1  # an edge weakens by a factor of e for each such drop in cosine
ONE_SIDED = 0.1  # of an edge's weight, when only one end counts the other as a neighbour
# A walk may also take edges that lead nowhere, as strong as those to unrelated points. Without
# them, a picture like no other would seem closely tied to whichever is least unlike it.
UNRELATED = 0.25  # a cosine that chance reaches
LEAK = NEIGHBOURS * np.exp((UNRELATED - 1) / FALLOFF)
PERSISTENCE = 0.98  # the chance that a walk takes another step: it runs for about 50
RESOLUTION = 0.5  # of modularity; at the usual 1, it pays to split a large, uniform group
ITERATIONS = 25  # of conjugate gradients; more no longer change a ranking


class Graph(NamedTuple):
    """Weighted edges, each listed in both directions."""

    starts: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray  # the summed weights at each node

    @classmethod
    def of(cls, points: np.ndarray) -> Self:
        """From float32 rows of unit length."""
        cosines = points @ points.T
        np.fill_diagonal(cosines, -np.inf)
        nearest = greatest(cosines, max(1, min(NEIGHBOURS, len(points) - 1)))
        starts, ends = np.arange(len(points)).repeat(nearest.shape[1]), nearest.ravel()
        mutual = (nearest[ends] == starts[:, None]).any(axis=1)
        weights = np.exp((cosines[starts, ends] - 1) / FALLOFF) * np.where(mutual, 1, ONE_SIDED)
        starts, ends, weights = np.r_[starts, ends], np.r_[ends, starts], np.r_[weights, weights]
        return cls(starts, ends, weights, np.bincount(starts, weights))

    def modularity(self, labels: np.ndarray) -> float:
        """How much more of the weight lies inside groups than chance would put there (Newman)."""
        shares = self._relative_to(self.degrees)  # sparse regions count as much as dense ones
        shares /= shares.sum()
        inside = shares[labels[self.starts] == labels[self.ends]].sum()
        return float(inside - RESOLUTION * (np.bincount(labels[self.starts], shares) ** 2).sum())

    def diffuse(self, source: int) -> np.ndarray:
        """How closely each node is tied to `source`, from 0 to 1 (Zhou et al., 2003).

        It is the chance that a random walk from the node reaches the source before it stops.
        """
        from scipy.sparse import csr_array, eye_array  # slow to import; most searches need neither
        from scipy.sparse.linalg import cg

        degrees, nodes = self.degrees + LEAK, len(self.degrees)
        steps = csr_array((self._relative_to(degrees), (self.starts, self.ends)))
        system, start = eye_array(nodes) - PERSISTENCE * steps, np.eye(1, nodes, source)[0]
        solution, _ = cg(system, start, rtol=1e-8, maxiter=ITERATIONS)
        solution /= np.sqrt(degrees)
        return (solution / solution[source]).clip(0, 1)

    def _relative_to(self, degrees: np.ndarray) -> np.ndarray:
        return self.weights / np.sqrt(degrees[self.starts] * degrees[self.ends])


@kernel
def greatest(values: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's `k` greatest values, the greatest first."""
    columns = np.zeros((len(values), k), np.int64)
    kept = np.empty(k, values.dtype)
    for row in range(len(values)):
        kept[:] = floor = -np.inf
        for column, value in enumerate(values[row]):
            if value > floor:
                at = k - 1
                while at and value > kept[at - 1]:
                    kept[at], columns[row, at] = kept[at - 1], columns[row, at - 1]
                    at -= 1
                kept[at], columns[row, at] = value, column
                floor = kept[-1]
    return columns


def distinct(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows, in an order that owes nothing to the input's, and where each row went."""
    keys = np.ascontiguousarray(embeddings).view(f"V{embeddings.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return embeddings[firsts], places
