"""Summaries of a web server's access log."""
