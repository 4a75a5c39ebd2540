"""From a table as it comes to a matrix of numbers."""
