"""Test your own code with no model: FakeCaller answers from a script, held to the functions' schemas."""

from tools import get_stock

from gramcall import Caller, FakeCaller


def reply(caller: Caller, text: str) -> str:
    result = caller.call(text)
    return f"{get_stock(**result.parameters)} left" if result.status == "ok" else "Ask me about stock."


fake = FakeCaller({"Lamps?": ("get_stock", {"product": "lamp"}), "Hello": None}, functions=[get_stock])
print(reply(fake, "Lamps?"))
print(reply(fake, "Hello"))
