"""Renderers of `Result` records: text, JSON, Markdown, JUnit and HTML."""
