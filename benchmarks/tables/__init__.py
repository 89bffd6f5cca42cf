"""How well table models predict."""
