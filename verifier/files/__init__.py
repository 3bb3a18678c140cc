"""The one table reader, and what is read through it."""
