"""What every other part uses: types, checks, errors, files and threads."""
