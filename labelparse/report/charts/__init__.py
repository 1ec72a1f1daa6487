"""The charts, for the page and for `--plots`."""
