"""Reading a chain of stages as one model of the raw features."""
