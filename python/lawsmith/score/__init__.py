"""The description length by which equations are compared."""
