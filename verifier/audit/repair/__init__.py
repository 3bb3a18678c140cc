"""Making a tree model monotone by giving its leaves other values."""
