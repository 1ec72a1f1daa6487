"""The file formats that hold tables. `table_files` chooses the reader for a file."""
