"""Which run and item each reply belongs to, where the rows do not say, so that no two runs are scored as one."""
