"""What is known of the subjects: their rows in the label table, and what those mean."""
