"""Who is working on what. Every module but `roster` is free of I/O."""
