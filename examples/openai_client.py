"""The official client against `app serve`: python examples/openai_client.py http://127.0.0.1:8000/v1"""

import json
import sys

from openai import OpenAI
from tools import get_stock

from gramcall import Catalog

client = OpenAI(base_url=sys.argv[1], api_key=sys.argv[2] if len(sys.argv) > 2 else "none")
tools = [function.as_openai_tool() for function in Catalog([get_stock])]
messages = [{"role": "user", "content": "How many kettles are in stock?"}]

reply = client.chat.completions.create(model="local", messages=messages, tools=tools).choices[0].message
messages.append(reply)
for call in reply.tool_calls or ():
    count = get_stock(**json.loads(call.function.arguments))
    messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{count} in stock"})

print(client.chat.completions.create(model="local", messages=messages, tools=tools).choices[0].message.content)
