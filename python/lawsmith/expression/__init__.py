"""The expression type, with its evaluation, printing and parsing."""
