"""Orders, losses, distributions, samples, exact numbers, results and errors."""
