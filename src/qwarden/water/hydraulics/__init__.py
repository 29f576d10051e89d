"""What closing links does to the supply, by EPANET's own solver."""
