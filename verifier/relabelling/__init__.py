"""Repairing the labels of a table so that they are monotone."""
