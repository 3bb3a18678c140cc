"""Templates for the Markdown and HTML reports."""
