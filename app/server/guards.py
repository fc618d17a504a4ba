"""Who may ask: the API key, and the pages that a browser may send requests from."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from .refusal import Refusal


@dataclass(frozen=True)
class Guards:
    api_key: str | None = None
    # Other sites whose pages may use the API, and this server's own names.
    origins: Collection[str] = ()
    hosts: Collection[str] = ()

    def check_key(self, request: Request) -> None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        given = [request.headers.get("x-api-key", ""), key * (scheme.lower() == "bearer")]
        if self.api_key and not any(secrets.compare_digest(key.encode(), self.api_key.encode()) for key in given):
            raise Refusal(401, "the API key is missing or wrong", "invalid_api_key")

    def _is_own_name(self, host: str) -> bool:
        """Another site can point a name of its own at this address, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name == "localhost" or name in map(str.lower, self.hosts) or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def check_own_page(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_own_name(host):
            raise Refusal(403, "this server is not known by that Host name; add it with --allow-host", "foreign_host")
        embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if origin not in (None, f"http://{host}", f"https://{host}") or (embedded and request.url.path != "/"):
            raise Refusal(403, "requests from another site's pages are refused; see --cors-origin", "foreign_origin")

    def check_client(self, request: Request) -> None:
        """A program may call by any name. A web page must be ours, or one that was named."""
        origin = request.headers.get("origin", "")
        if origin.startswith(("http", "null")) and origin not in self.origins and "*" not in self.origins:
            self.check_own_page(request)
        self.check_key(request)
