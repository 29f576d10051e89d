"""Real pipe networks, from EPANET files. WNTR is slow to import, and is loaded only when one is read."""
