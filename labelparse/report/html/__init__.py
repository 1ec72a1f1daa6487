"""The two HTML pages: the report, and the page for annotating a sheet."""
