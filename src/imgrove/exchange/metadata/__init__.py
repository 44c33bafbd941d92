"""What is known about each file, as columns, and filters over them."""
