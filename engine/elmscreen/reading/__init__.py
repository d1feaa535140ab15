"""Reading the files that labs have. `read.read_cohort` is the way in."""
