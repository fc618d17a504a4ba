"""Calls that run at the same time share batches, as they would in a web service."""

import asyncio

from tools import multiply

from gramcall import Caller


async def main():
    with Caller([multiply]) as caller:
        calls = [caller.acall(f"Multiply {number} by 12", timeout=120) for number in (3, 5, 8)]
        for result in await asyncio.gather(*calls):
            print(result.parameters)


asyncio.run(main())
