"""The experiments of Arnonkijpanich (2003), and their baseline."""
