"""Feature space `regions`: the colour and texture regions of Farhadi and Jamzad."""
