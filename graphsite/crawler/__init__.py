"""Decides what to request and when, and writes what comes back into the store."""
