"""Who is in the study: `inclusion` rules, which can name `quality` columns, then `matching`."""
