"""What all the other packages build on: text, files, settings and the operating system."""
