"""Work items, whose steps the server enforces."""
