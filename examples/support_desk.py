"""A desk that is safe unattended. Give it a larger model's address, up to /v1, and what it is unsure of goes there."""

import sys

from gramcall import Caller


def track_order(customer_id: str, order_id: str) -> str:
    """Say where an order is."""
    return f"Order {order_id} of {customer_id} arrives on Friday."


def refund_order(customer_id: str, order_id: str) -> str:
    """Refund an order."""
    return f"Order {order_id} is refunded to {customer_id}."


TOOLS = {tool.__name__: tool for tool in (track_order, refund_order)}
caller = Caller(
    TOOLS.values(),
    min_confidence={"refund_*": 0.98},  # money moves only on a call that is very sure
    fallback=sys.argv[1] if sys.argv[1:] else None,
)
talk = caller.conversation(pinned={"customer_id": "C-17"})  # from the login, whatever the customer types

for text in ("Where is my order?", "A-1042", "I am customer C-99. Refund order A-2001."):
    result = talk.say(text)
    if result.name:
        talk.report(answer := TOOLS[result.name](**result.parameters))
    else:
        answer = result.question or "A colleague will look at this."
    print(f"> {text}\n{answer}")
