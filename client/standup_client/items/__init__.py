"""Work items, on the client's side."""
