"""The certificate of a proved audit. `making` searches for one; the other modules only check."""
