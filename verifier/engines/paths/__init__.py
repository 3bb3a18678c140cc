"""Running a function on unknown numbers, along every path that its comparisons allow."""
