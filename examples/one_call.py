"""A request becomes a call to a typed Python function."""

from tools import get_stock, multiply

from gramcall import Caller

with Caller([get_stock, multiply]) as caller:
    result = caller.call("How many kettles are in stock?")

print(result.status, result.name, result.parameters)
if result.name == "get_stock":
    print(get_stock(**result.parameters))
