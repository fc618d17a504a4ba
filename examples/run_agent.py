"""An agent runs tools until it can answer. With no `approve`, it runs only those that are marked read-only."""

from tools import get_stock, multiply

from gramcall import Agent

with Agent([get_stock, multiply]) as agent:
    trajectory = agent.run("How many lamps are in stock?", on_step=lambda step: print(step.name, step.observation))

print(trajectory.answer)
