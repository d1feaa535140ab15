"""A result as figures, tables, text and a report."""
