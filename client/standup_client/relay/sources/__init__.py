"""What the relay hears and looks at. Each source emits events, and assigns nothing."""
