"""F-score ranking and sequential forward selection, with ELM against SVM (PLoS ONE 2013)."""
