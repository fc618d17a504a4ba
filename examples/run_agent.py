"""An agent runs tools until it can answer, and only those that the callback approves."""

from tools import get_stock, multiply

from gramcall import Agent

with Agent([get_stock, multiply], approve=lambda call: call.name == "get_stock") as agent:
    trajectory = agent.run("How many lamps are in stock?", on_step=lambda step: print(step.name, step.observation))

print(trajectory.answer)
