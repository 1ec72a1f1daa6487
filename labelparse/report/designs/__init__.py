"""A prompt study's part of the report: its findings, tables and charts."""
