"""Imputation, sites and covariates, and other forms of a matrix."""
