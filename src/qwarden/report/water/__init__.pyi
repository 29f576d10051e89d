from .plan import write_plan as write_plan
