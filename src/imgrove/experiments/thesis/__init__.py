"""The experiments of Lai's thesis (2013), and the algorithms that serve only in them."""
