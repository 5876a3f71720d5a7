"""Read the URLs in other tools' files: lists, spreadsheets' exports and access logs."""

from graphsite.imports.known import KnownPage, KnownPages, read_known

__all__ = ["KnownPage", "KnownPages", "read_known"]
