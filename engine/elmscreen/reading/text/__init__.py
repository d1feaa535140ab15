"""From bytes to rows of cells: encodings, separators, numbers, headers and workbooks."""
