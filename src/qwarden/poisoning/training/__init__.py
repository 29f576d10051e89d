"""TD3 applied to the attacker's problem. It needs the `deep` extra."""
