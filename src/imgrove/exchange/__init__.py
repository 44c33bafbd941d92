"""Tables and folders, in and out."""
