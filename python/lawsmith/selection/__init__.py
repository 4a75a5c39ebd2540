"""From the candidates that a search proposes to one tested equation with its uncertainty."""
