"""The labels of each task, and how its gold names them. `label_sets.find_labels` decides."""
