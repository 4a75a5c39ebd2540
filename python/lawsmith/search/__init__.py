"""The searches for features and for whole equations, and the limits that bind them."""
