"""Taking in backups, a colleague's among them, and taking them back."""
