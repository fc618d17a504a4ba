"""A larger model at an OpenAI-compatible address. The library retries, and waits as `Retry-After` says."""

import asyncio
import json
import threading
from concurrent.futures import Future
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from ..errors import CallError, InputError

_AT_ONCE = 16


def check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_sound = False
    if not is_sound:
        raise InputError(f"{url}: expected an address such as http://127.0.0.1:8080/v1")


@cache
def _background() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="gramcall-remote", daemon=True).start()
    return loop


class Remote:
    """With no `model`, it is the first that the service lists. A reply has `seconds`, with all its retries."""

    def __init__(self, url: str, model: str | None, key: str | None, seconds: float) -> None:
        import openai

        check_address(url)
        self._model, self._key, self._seconds = model, key, seconds
        self._loop, self._places = _background(), asyncio.Semaphore(_AT_ONCE)
        # The key is for this address alone, and an OpenAI account in the environment is not for this address.
        account: Any = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "none",
            default_headers=account,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    def complete(self, body: dict[str, Any], within: float | None = None) -> Future[dict[str, Any]]:
        """The reply's message, or a CallError that says why not. `within` also counts the wait for a turn."""
        return asyncio.run_coroutine_threadsafe(self._complete(body, within), self._loop)

    async def _complete(self, body: dict[str, Any], within: float | None) -> dict[str, Any]:
        import openai

        try:
            async with asyncio.timeout(within), self._places, asyncio.timeout(self._seconds):
                return await self._message(body)
        except TimeoutError:
            raise CallError("did not answer in time") from None
        except openai.APIStatusError as error:
            said = error.response.text.replace(self._key, "…") if self._key else error.response.text
            raise CallError(f"answered {error.status_code}: {said[:200]}") from None
        except openai.OpenAIError:
            raise CallError("could not be reached") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise CallError(f"does not answer as OpenAI's API does ({type(error).__name__})") from error

    async def _message(self, body: dict[str, Any]) -> dict[str, Any]:
        if not self._model:
            self._model = json.loads(await self._client.get("/models", cast_to=bytes))["data"][0]["id"]
        reply = await self._client.post("/chat/completions", body={"model": self._model} | body, cast_to=bytes)
        choice = json.loads(reply)["choices"][0]
        if choice.get("finish_reason") in ("length", "content_filter"):
            raise CallError(f"cut its reply short ({choice['finish_reason']})")
        return dict(choice["message"])
