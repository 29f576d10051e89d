"""What both products use: results, files, tables, words and progress."""
