"""The HTML report: one file, with no outside requests."""
