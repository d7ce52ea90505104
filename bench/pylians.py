"""Times T-web by Pylians: its tidal tensor, then a count of eigenvalue signs.

Usage: python pylians.py SIZE THREADS REPEATS

Reads delta.f32, writes pylians.u8, and prints the shortest time in seconds.
"""
import sys
import time

import numba
import numpy as np
from MAS_library.field_properties import tidal_tensor


@numba.njit(parallel=True, fastmath=True)
def negative_eigenvalues(xx, xy, xz, yy, yz, zz):
    """Descartes' rule on the invariants. Pylians' tensor is minus the T-web's."""
    types = np.empty(xx.size, np.uint8)
    for i in numba.prange(xx.size):
        minor = yy[i] * zz[i] - yz[i] * yz[i]
        first = xx[i] + yy[i] + zz[i] < 0
        second = minor + xx[i] * (yy[i] + zz[i]) - xy[i] * xy[i] - xz[i] * xz[i] < 0
        third = (
            xx[i] * minor - xy[i] * (xy[i] * zz[i] - yz[i] * xz[i]) + xz[i] * (xy[i] * yz[i] - yy[i] * xz[i]) < 0
        )
        types[i] = int(first) + int(first != second) + int(second != third)
    return types


def classify(delta, threads):
    t = tidal_tensor(delta, 0.272, 1.0, "None", threads)
    return negative_eigenvalues(*(c.ravel() for c in (t.T00, t.T01, t.T02, t.T11, t.T12, t.T22)))


size, threads, repeats = map(int, sys.argv[1:])
numba.set_num_threads(threads)
delta = np.fromfile("delta.f32", np.float32).reshape(size, size, size)
classify(delta[:8, :8, :8].copy(), threads)  # compiles the count

times = []
for _ in range(repeats):
    start = time.perf_counter()
    types = classify(delta, threads)
    times.append(time.perf_counter() - start)
types.tofile("pylians.u8")
print(min(times))
