"""What the graph says about a site: reach, orphans, findings and changes."""
