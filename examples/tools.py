"""Tools for the other examples, and for `app agent --tools examples/tools.py`."""

from gramcall import read_only

STOCK = {"lamp": 14, "kettle": 37}


@read_only
def get_stock(product: str) -> int:
    """Count how many of a product are in stock."""
    return STOCK[product.lower().removesuffix("s")]


@read_only
async def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b
