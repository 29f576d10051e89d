"""Where and how often mains will break."""
