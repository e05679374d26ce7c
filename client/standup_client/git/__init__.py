"""Facts from git, read without ever taking `index.lock`."""
