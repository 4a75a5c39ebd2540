"""Which rows depend on one another, and which of them the search may see."""
