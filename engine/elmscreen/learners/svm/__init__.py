"""The support vector machines that the second paper compares with."""
