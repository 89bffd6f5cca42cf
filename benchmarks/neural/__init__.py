"""How well neural processes predict."""
