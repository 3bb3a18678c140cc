"""The experiments of section 7 of the ordinal classification paper."""
