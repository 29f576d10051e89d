"""TD3 applied to the attacker's problem."""

from qwarden.errors import require_extra

require_extra("deep", "jax", "optax")
