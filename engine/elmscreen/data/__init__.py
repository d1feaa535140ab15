"""A cohort, and what is known of its subjects, features and regions."""
