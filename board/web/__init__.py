"""HTTP: thin routes and the stream."""
