"""Small shared kernels on arrays."""
