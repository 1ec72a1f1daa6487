"""Reading every row as its `Layout` says: once to survey it, and again to make replies."""
