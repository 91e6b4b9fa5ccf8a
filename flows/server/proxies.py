"""The user's proxy variables, in a form that Prefect's HTTP client can start with.

httpx reads them all whenever a client is made, even one for loopback, and fails on any that it does not know.
"""

import ipaddress
from collections.abc import Mapping

from vibe_racer.errors import Halt

_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_KNOWN_SCHEMES = ("http", "https", "socks5", "socks5h")


def usable(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables to lay over `variables`. With them, our own server is always reached directly."""
    changed = {"no_proxy": _reached_directly(variables.get("no_proxy", variables.get("NO_PROXY", "")))}
    for name, url in variables.items():
        is_overridden = name != name.lower() and name.lower() in variables
        if name.lower() not in _PROXIES or is_overridden or "://" not in url:
            continue
        scheme, _, rest = url.partition("://")
        if scheme == "socks":  # as GNOME writes SOCKS5
            changed[name] = f"socks5://{rest}"
        elif scheme.lower() not in _KNOWN_SCHEMES and changed["no_proxy"] != "*":
            raise Halt(
                f"{name} names a {scheme} proxy, which Prefect cannot use. Give an HTTP or SOCKS5 one."
            )
    return changed


def _reached_directly(listed: str) -> str:
    entries = [entry.strip() for entry in listed.split(",")]
    if "*" in entries:  # curl and Python honour it only when it stands alone
        return "*"
    readable = filter(None, map(_readable, entries))
    return ",".join(dict.fromkeys(["127.0.0.1", *readable]))


def _readable(entry: str) -> str | None:
    """Of all the ways to write IPv6, httpx reads only a bare address: no range, brackets or port."""
    if entry.count(":") < 2:
        return entry
    try:
        return str(ipaddress.IPv6Address(entry.strip("[]")))
    except ValueError:
        return None
