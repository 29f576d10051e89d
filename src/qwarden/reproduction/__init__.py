"""Both papers' experiments, with each claim set beside what we measure."""
