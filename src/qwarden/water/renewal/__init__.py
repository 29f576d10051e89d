"""From the risk on each main to a list of jobs."""
