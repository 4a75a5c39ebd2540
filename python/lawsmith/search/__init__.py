"""The proposers of equations. None knows how its proposals will be tested."""
