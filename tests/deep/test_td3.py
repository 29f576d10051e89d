import gymnasium
import numpy as np

from qwarden.deep.td3 import Td3, Td3Settings


def test_td3_learns_pendulum():
    envs = gymnasium.make_vec("Pendulum-v1", 16, "sync", vector_kwargs={"autoreset_mode": "SameStep"})
    learner = Td3(envs, Td3Settings(gamma=0.98, tau=0.02, reward_scale=0.1))
    learner.learn(16_000)
    (seen, _), earned = envs.reset(seed=1000), np.zeros(16)
    for _ in range(200):
        seen, reward, *_ = envs.step(learner.act(seen))
        earned += reward
    assert earned.mean() > -250
