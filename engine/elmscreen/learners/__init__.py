"""The ELM, the SVM, and what else learns from features."""
