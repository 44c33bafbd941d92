"""Arrays to arrays. Nothing here knows of files, SQL or HTTP."""
