"""The vocabulary: assets, relations, responses and findings, and the contract that plugins fill."""
