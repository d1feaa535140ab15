"""The pages. They only read; their scripts make every change through the REST interface."""
