"""Loops over integer arrays, in the subset of Python that numba compiles.

Each runs as it stands on small inputs; `verifier.solvers.compilation` compiles it for large ones.
"""
