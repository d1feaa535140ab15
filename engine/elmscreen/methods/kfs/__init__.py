"""KFS-ELM: key feature screening by pruning (doi 10.3389/fnagi.2022.888575)."""
