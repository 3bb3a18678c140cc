"""The catalogue of statements, and the code that runs and rechecks it."""
