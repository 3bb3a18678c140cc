"""What a model's falls do to the rows of a user's data."""
