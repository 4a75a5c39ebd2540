"""The stages from a table to an `Equation`, in order."""
