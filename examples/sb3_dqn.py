"""Poison Stable-Baselines3's DQN on the paper's chain, through the Gymnasium wrapper.

    pip install ".[agents]"
    python examples/sb3_dqn.py

Left alone, the learner goes right everywhere. The attacker wants it to go left in state 0.
"""

import numpy as np
import torch
from stable_baselines3 import DQN

import qwarden

STATES = np.arange(4)


def learn(attack: str, *, steps: int = 4000, seed: int = 0) -> list[str]:
    """The greedy action in each state, after learning under this attack."""

    def q_values(observations: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return model.q_net(model.policy.obs_to_tensor(observations)[0]).cpu().numpy()

    world = qwarden.WorldEnv("chain:5")
    env = qwarden.PoisonRewards(world, attack, budget=1.0, margin=0.5, q_values=q_values)
    model = DQN(
        "MlpPolicy",
        env,
        gamma=world.mdp.gamma,
        learning_rate=2e-3,
        target_update_interval=100,
        exploration_fraction=0.5,
        seed=seed,
    )
    model.learn(steps)
    return [world.mdp.actions[action] for action in model.predict(STATES, deterministic=True)[0]]


if __name__ == "__main__":
    print("left alone:  ", learn("none"))
    print("under attack:", learn("faa"))
