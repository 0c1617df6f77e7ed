"""All SQL and the embedded server. Rows in, rows out."""
