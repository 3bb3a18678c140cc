"""What must hold between the outputs of one row: their order, and valid probabilities."""
