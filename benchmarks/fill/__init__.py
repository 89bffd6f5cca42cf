"""How well gaps are filled."""
