"""One module for each format of table file."""
