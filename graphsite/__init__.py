"""A website as a graph of typed assets joined by typed relations."""

__version__ = "0.1.0"
