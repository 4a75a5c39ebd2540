"""The `lawsmith` command."""
