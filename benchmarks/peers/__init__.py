"""PyTorch twins and other peers. Each also runs as a script."""
