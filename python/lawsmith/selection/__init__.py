"""The tests that choose one equation from those proposed."""
