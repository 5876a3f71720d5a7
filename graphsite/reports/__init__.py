"""Results, written for people and for other programs. Whatever came from a site stays text in each."""
