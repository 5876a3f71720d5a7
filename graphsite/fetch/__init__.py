"""One request, one response: HTTP and folders behind one protocol."""
