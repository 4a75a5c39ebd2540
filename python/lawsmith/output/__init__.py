"""What leaves a fitted model: plots, reports, code and saved files."""
