"""Time dynesty or nautilus on the w0wa evidence of BAO distances.

usage: samplers.py dynesty|nautilus MEAN COV THREADS
Prints the seconds of sampling, ln Z and its error. The model and the prior are
those of "weft evidence" with no other flag.
"""
import sys
import time

import numpy as np

name, mean_path, cov_path, threads = sys.argv[1:]
rows = np.loadtxt(mean_path, dtype=str)
z, measured = rows[:, 0].astype(float), rows[:, 1].astype(float)
kind = np.array([["DM_over_rs", "DH_over_rs", "DV_over_rs"].index(q) for q in rows[:, 2]])
precision = np.linalg.inv(np.loadtxt(cov_path))
lo, hi = np.array([-2, -1.33, 0.1, 80]), np.array([-0.33, 1.33, 0.6, 120])

# Twelve Gauss-Legendre nodes below each redshift, and the redshift itself.
nodes, weights = np.polynomial.legendre.leggauss(12)
up = 1 + z[:, None] * np.append((nodes + 1) / 2, 1)
ln_up, past, cube = np.log(up), 1 - 1 / up, up**3


def prior(u):
    return lo + (hi - lo) * u


def ln_likelihood(x):
    w0, wa, omega_m, h_rd = x
    dark = np.exp(3 * (1 + w0 + wa) * ln_up - 3 * wa * past)
    rate = 2997.92458 / h_rd / np.sqrt(omega_m * cube + (1 - omega_m) * dark)
    across, along = rate[:, :-1] @ weights * z / 2, rate[:, -1]
    off = np.choose(kind, [across, along, np.cbrt(z * across * across * along)]) - measured
    return -0.5 * off @ precision @ off


if name == "dynesty":
    import dynesty

    start = time.perf_counter()
    sampler = dynesty.NestedSampler(ln_likelihood, prior, 4, nlive=500, bootstrap=0, rstate=np.random.default_rng(1))
    sampler.run_nested(print_progress=False)
    ln_z, error = sampler.results.logz[-1], sampler.results.logzerr[-1]
else:
    import nautilus

    start = time.perf_counter()
    sampler = nautilus.Sampler(prior, ln_likelihood, n_dim=4, seed=1, pool=(None, int(threads)))
    sampler.run(n_eff=10000)
    ln_z, error = sampler.log_z, sampler.n_eff**-0.5
print(time.perf_counter() - start, ln_z, error)
