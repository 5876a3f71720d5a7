"""Assets and relations in packed columns, and the file that they are saved in."""
