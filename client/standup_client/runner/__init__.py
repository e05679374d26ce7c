"""Works on a repo's ready items with headless agents, on the user's own machine."""
