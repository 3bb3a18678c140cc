"""Fast exact algorithms that return certificates. docs/solver.md explains them."""
