"""Ways to test a statement: exhaustive, random, SMT, symbolic and statistical."""
