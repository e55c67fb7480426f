"""Answers, conversations, reports, tables and references, as files for other tools."""
