"""Deciding which certificates to trust for an encrypted address.

FFmpeg accepts any certificate unless told otherwise, looks for authorities only where the machine
that built it kept them, and reports every refusal as an I/O error. So Python shakes hands first,
sending nothing, to choose what FFmpeg is to insist on and to explain a refusal.
"""

from __future__ import annotations

import os
import re
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

from showtell.core.errors import InputError
from showtell.sources.addresses import masked

VARIABLE = "SHOWTELL_CERTIFICATES"
PORTS = {"https": 443, "rtsps": 322, "mqtts": 8883}
_PEM = re.compile(f"{ssl.PEM_HEADER}.+?{ssl.PEM_FOOTER}", re.DOTALL)


@dataclass(frozen=True)
class Trust:
    """A PEM file of certificates, and the server's own if the file holds that very one.

    A camera's own certificate seldom states the address that it has in a home, so one that the
    user has named is believed under whatever name it does state.
    """

    file: str
    pinned: bytes | None = None
    pinned_name: str | None = None

    @property
    def is_users(self) -> bool:
        return self.file != certifi.where()

    def ffmpeg_options(self) -> dict[str, str]:
        name = {"verifyhost": self.pinned_name} if self.pinned_name else {}
        return {"tls_verify": "1", "ca_file": self.file, **name}

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.check_hostname = self.pinned is None
        context.load_verify_locations(None if self.pinned else self.file, cadata=self.pinned)
        return context


def tls_context(address: str, timeout: float = 10.0) -> ssl.SSLContext:
    """Checks a server as streams are checked: by public authorities and SHOWTELL_CERTIFICATES.

    Raises:
        InputError: the server answered with a certificate that is not trusted.
    """
    return trust_for(address, timeout).context()


def trust_for(address: str, timeout: float) -> Trust:
    """The user's certificates if they vouch for the server, else the public authorities."""
    public, named = Trust(certifi.where()), os.environ.get(VARIABLE)
    own = _certificates_in(named) if named else []
    if address.partition(":")[0] not in PORTS:  # It may yet be redirected to one that is.
        return public
    try:
        parts = urlsplit(address)
        server = parts.hostname or "", parts.port or PORTS[parts.scheme]
        if named:
            with suppress(ssl.SSLCertVerificationError):
                return _by_own_certificates(Trust(named), own, server, timeout)
        _shake_hands(public.context(), server, timeout)
    except ssl.SSLCertVerificationError as error:
        reason = error.verify_message.rstrip(".")
    except (OSError, ValueError):  # Connecting in earnest will say why, and still checks.
        return Trust(named) if named else public
    else:
        return public
    raise InputError(
        f"Could not open {masked(address)}: its certificate is not trusted ({reason}). "
        f"If the device is yours, save its certificate as a PEM file and set {VARIABLE} to that "
        "file's path. One that has expired must first be renewed."
    )


def _by_own_certificates(
    trust: Trust, own: list[bytes], server: tuple[str, int], timeout: float
) -> Trust:
    context = trust.context()
    context.check_hostname = False
    certificate, fields = _shake_hands(context, server, timeout)
    if certificate not in own:
        _shake_hands(trust.context(), server, timeout)
        return trust
    names = [v for key, v in fields.get("subjectAltName", ()) if key in ("DNS", "IP Address")]
    names += [v for part in fields["subject"] for key, v in part if key == "commonName"]
    return Trust(trust.file, certificate, names[0] if names else None)


def _shake_hands(
    context: ssl.SSLContext, server: tuple[str, int], timeout: float
) -> tuple[bytes | None, Any]:
    """The server's certificate, as DER and as fields."""
    with (
        socket.create_connection(server, timeout) as plain,
        context.wrap_socket(plain, server_hostname=server[0]) as secure,
    ):
        return secure.getpeercert(binary_form=True), secure.getpeercert()


def _certificates_in(path: str) -> list[bytes]:
    try:
        Trust(path).context()
        return [
            ssl.PEM_cert_to_DER_cert(pem) for pem in _PEM.findall(Path(path).read_text("latin-1"))
        ]
    except OSError as error:
        problem = (
            "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise InputError(f"Could not read {path}, which {VARIABLE} names: {problem}.") from None
