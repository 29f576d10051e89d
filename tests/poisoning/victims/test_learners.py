import pytest

import qwarden
from qwarden import InputError, Learner


def test_a_learner_may_be_given_by_name():
    audit = qwarden.audit("chain:4", learner="sarsa", runs=4, steps=500)
    assert audit.setting.learner.startswith("SARSA") and audit.certificate.delta1 is None


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: qwarden.audit("chain:4", learner=qwarden.Dqn()), "no certificate covers a DQN"),
        (lambda: qwarden.teach("chain:4", budget=1, learner=0.9), "none of them"),
        (lambda: Learner(exploration="ucb"), "a part with the method choose"),
        (lambda: Learner(rule=qwarden.Dqn()), "a part with the method future"),
        (lambda: qwarden.attack("chain:4", "faa", print, budget=1), "A function is for a DQN"),
    ],
)
def test_a_learner_that_a_job_cannot_take_is_refused_by_name(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
