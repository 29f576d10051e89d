"""Deep learners in JAX: TD3 for the attacker, DQN for the victim. They use a GPU where JAX finds one."""

from qwarden.errors import require_extra

require_extra("deep", "jax", "optax")
