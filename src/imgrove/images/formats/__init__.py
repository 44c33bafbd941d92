"""One reader for each family of image files. All satisfy `opening.Reader`."""
