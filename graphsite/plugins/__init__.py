"""The built-in asset and relation types. They use only what `graphsite.plugin` offers to anyone."""
