"""Method `constrained`: the interactive model of Lai's thesis (2013), chapter 5."""
