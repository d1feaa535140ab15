"""The database: accounts, cohorts, runs, and the one queue of units."""
