"""The constants of an expression, the noise around it, and their uncertainty."""
