"""Users' own statements: each is exhausted, searched and, where it can be, proved."""
