"""How far can someone who stands between a learner and its world steer it?"""

__version__ = "0.1.0"
