"""Fetching one file from the model hub, and saying why that failed."""

from __future__ import annotations

import ssl
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from showtell.core.errors import ModelError


def cached(repository: str, revision: str, name: str) -> Path | None:
    path = try_to_load_from_cache(repository, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetch(
    repository: str, revision: str, name: str, *, title: str, by_hand: str, again: bool = False
) -> Path:
    """The hub cache's copy, which is downloaded if there is none, or if asked for `again`.

    Args:
        title: of the model, for the error.
        by_hand: how to do without the hub, for the error.
    """
    try:
        return Path(
            hf_hub_download(repository, name, revision=revision, force_download=again, token=False)
        )
    except Exception as error:  # The hub's client raises its HTTP library's errors as well.
        raise ModelError(
            f"Could not fetch the {title} model: {_reason(error)} Or do it by hand: {by_hand}"
        ) from error


def _reason(error: BaseException) -> str:
    """The client wraps most failures in one that blames the connection, so its causes are read."""
    address = urlsplit(constants.ENDPOINT)
    hub, causes = address.hostname or "", list(_causes(error))
    if not hub or address.scheme not in ("http", "https"):
        return "HF_ENDPOINT is not an address that starts with https://. Correct it."
    proxy = _proxy(address.scheme, hub)
    for cause in reversed(causes):
        match cause:
            case errors.OfflineModeIsEnabled():
                return "HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE) forbids downloads. Unset it."
            case errors.HfHubHTTPError():
                return _refusal(cause.response.status_code, f"{hub} (or {proxy})" if proxy else hub)
            case errors.FileMetadataError():
                return (
                    f"what answered for {hub} is no model hub. "
                    "Sign in to the network if it asks, and check HF_ENDPOINT and any proxy."
                )
            case ssl.SSLCertVerificationError():
                return (
                    f"the certificate of {hub} is not trusted. "
                    "If a proxy inspects your traffic, name its certificate in SSL_CERT_FILE."
                )
    # Its HTTP library goes by another name in each major version.
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if "TransportError" not in kinds:
        if isinstance(error, OSError) and error.strerror:
            return (
                f"it cannot be saved in {constants.HF_HUB_CACHE} ({error.strerror}). "
                "Check the permissions and the free space, or name another folder in HF_HOME."
            )
        return f"{type(error).__name__}. Try again, and check any proxy and HF_ENDPOINT."
    if proxy:
        return f"{proxy} did not let it through to {hub}. Check that proxy's address and login."
    return f"{hub} cannot be reached. Connect to the internet and try again."


def _refusal(status: int, who: str) -> str:
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"{who} has had too many requests from this network (429). Wait, and try again."
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return "a proxy wants a login (407). Give it in HTTPS_PROXY, as http://user:password@host."
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"{who} is out of order ({status}). Try again later."
    if status == HTTPStatus.NOT_FOUND:
        return f"{who} does not have it (404). If HF_ENDPOINT names a mirror, try without."
    return (
        f"{who} refused it ({status}). A firewall or a mirror may be blocking it: ask for access."
    )


def _proxy(scheme: str, host: str) -> str | None:
    """Which setting sends that host's requests through a proxy. Its value may hold a password."""
    used = [] if proxy_bypass(host) else [key for key in (scheme, "all") if key in getproxies()]
    return f"the proxy in {used[0].upper()}_PROXY" if used else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
