"""Places, breaks, marks and valves, as every water job sees them."""
