"""Which column of a table is the reply, which the gold, and so on. `assign.find_columns` decides."""
