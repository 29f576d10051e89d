"""TD3 and its building blocks in JAX, with no knowledge of poisoning. They use a GPU where JAX finds one."""

from qwarden.errors import require_extra

require_extra("deep", "jax", "optax")
