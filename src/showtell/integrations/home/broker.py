"""A connection that keeps an MQTT broker's retained messages as they should be."""

from __future__ import annotations

import logging
import re
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import Any
from urllib.parse import unquote

import showtell
from showtell.integrations.home.device import OFFLINE, ONLINE, Service

with showtell.needs_extra("mqtt", "Publishing to MQTT"):
    from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
    from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10.0
_KEEPALIVE_SECONDS = 20
"""The broker publishes our will once we have been silent for one and a half times this."""
LONGEST_PAUSE_SECONDS = 15
_ACKNOWLEDGED_SECONDS = 2.0
_RUN = re.compile(r"[0-9]{20}-[0-9a-f]{8}")
"""When a run began, and a random part. Of two with one name, the later gives way."""
_TOO_OLD = "it closed the connection. Check the port, and mqtt:// or mqtts://"
_CHECK_LOGIN = "Check the user name and password"
_LOGIN_REFUSALS = "Bad user name or password", "Not authorized", "Banned"
_PORTS = {"mqtt": 1883, "mqtts": 8883}

# The login runs to the last @, since people paste passwords with a raw @, / or # in them.
_ADDRESS = re.compile(
    r"(?P<scheme>mqtts?)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{1,5}))?(?:/(?P<name>[^?#=]*))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    """``mqtt://user:password@host:port/name``, of which only the host is needed."""

    scheme: str
    host: str
    port: int
    name: str
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Address:
        match = _ADDRESS.fullmatch(text.strip())
        if not match or not 0 < int(match["port"] or 1) < 2**16:
            raise showtell.InputError(
                "A broker's address looks like mqtt://user:password@host:1883/kitchen, where only "
                "the host is needed. Begin with mqtts:// for TLS."
            )
        scheme = match["scheme"].lower()
        texts = (unquote(match[part] or "") for part in ("name", "user", "password"))
        return cls(scheme, match["host"], int(match["port"] or _PORTS[scheme]), *texts)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"


class Broker:
    """Once it has connected, it reconnects for as long as it takes.

    One message is on its way at a time, so stale states never queue up. All are sent again after
    each reconnection, so a broker that keeps nothing across restarts is filled again.
    """

    def __init__(self, address: Address, service: Service) -> None:
        self._address, self._service = address, service
        self._names = {device.runs_topic: device.name for device in service.devices}
        self._wills = {service.will_topic, *(one.status_topic for one in service.cameras)}
        self._run = f"{time.time_ns():020}-{secrets.token_hex(4)}"
        self._sent: dict[str, str | bytes] = {}
        self._held: dict[str, bytes] = {}
        self._receipt: MQTTMessageInfo | None = None
        self._denials: dict[int, str] = {}
        self._receipt_topic = ""
        self._answers: Queue[str | None] = Queue()
        self._has_worked = self._is_connected = self._has_rival = self._has_warned = False
        self._fault: str | None = None
        # Only version 5 lets a broker say that it has denied a message.
        problem = self._connect(MQTTProtocolVersion.MQTTv5)
        if problem == _TOO_OLD:
            problem = self._connect(MQTTProtocolVersion.MQTTv311)
        if problem:
            raise self._failure(problem)

    def retained(self, patterns: Collection[str]) -> dict[str, bytes]:
        """What the broker holds on those topics."""
        client, self._held = self._client, {}
        client.on_unsubscribe = lambda *_: self._answers.put(None)
        # Retained messages follow a subscription at once, so they precede the answer to this.
        client.subscribe([(pattern, 0) for pattern in patterns])
        client.unsubscribe(list(patterns))
        if problem := self._await_answer():
            raise self._failure(problem)
        return {topic: payload for topic, payload in dict(self._held).items() if payload}

    def hold(self, messages: Mapping[str, str | bytes]) -> bool:
        """Publish, in order, those that the broker lacks, and say whether it then has them all.

        An empty payload erases its topic.
        """
        sent = self._sent
        for topic, payload in messages.items():
            if sent.get(topic) == payload:
                continue
            if not (self._is_acknowledged() and sent is self._sent and self._may_publish):
                return False
            sent[topic] = payload
            # What is unacknowledged is repeated on reconnecting, and "online" must not come early.
            qos = int(payload != ONLINE)
            self._receipt = self._client.publish(topic, payload, qos, retain=True)
            self._receipt_topic = topic
        return self._is_acknowledged() and sent is self._sent and self._may_publish

    @property
    def fault(self) -> str | None:
        """Why nothing that this run publishes can count."""
        return self._fault

    def close(self) -> None:
        # A broker does not publish the will of a client that says goodbye.
        self.hold({self._service.will_topic: OFFLINE})
        self._hang_up()

    @property
    def _may_publish(self) -> bool:
        return self._is_connected and not self._has_rival

    def _connect(self, version: MQTTProtocolVersion) -> str | None:
        address = self._address
        # An id of its own, for a broker throws off any earlier client that has the same.
        client_id = f"{self._service.device.id}_{self._run[-8:]}"
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=version)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message, client.on_publish = self._on_message, self._on_publish
        client.will_set(self._service.will_topic, OFFLINE, retain=True)
        client.reconnect_delay_set(1, LONGEST_PAUSE_SECONDS)
        client.connect_timeout = CONNECT_SECONDS
        if address.user:
            client.username_pw_set(address.user, address.password)
        if address.scheme == "mqtts":
            client.tls_set_context(showtell.tls_context(str(address)))
        self._answers = Queue()
        try:
            client.connect(address.host.strip("[]"), address.port, _KEEPALIVE_SECONDS)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            return f"{reason}. Check the address, and that it is running"
        client.loop_start()
        return self._await_answer()

    def _hang_up(self) -> None:
        self._is_connected = False
        self._client.on_connect = self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def _is_acknowledged(self) -> bool:
        """Whether the last message is no longer on its way, after waiting a little for that."""
        if (receipt := self._receipt) and self._is_connected:
            with suppress(RuntimeError):  # The connection was lost before it could be sent.
                receipt.wait_for_publish(_ACKNOWLEDGED_SECONDS)
                if not receipt.is_published():
                    return False
            if reason := self._denials.pop(receipt.mid, None):
                self._report_denial(self._receipt_topic, reason)
        return True

    def _report_denial(self, topic: str, reason: str) -> None:
        message = (
            f"The broker {self._address} denied a message to {topic}: {reason}. "
            f"Let this user write to {topic.partition('/')[0]}/#."
        )
        if topic.startswith("showtell/"):
            self._fault = self._fault or message
        elif not self._has_warned:  # Other programs can still read the states.
            self._has_warned = True
            log.warning("%s Until then, Home Assistant will not find the sensors.", message)

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            problem = f"it answered {str(reason)!r}"
            if str(reason) in _LOGIN_REFUSALS:
                problem += f". {_CHECK_LOGIN}"
            if self._has_worked:
                log.warning("%s", self._failure(problem))
            else:
                self._answers.put(_TOO_OLD if reason == "Unsupported protocol version" else problem)
            return
        client.subscribe([(topic, 0) for topic in (*self._names, *self._wills)])
        for topic in self._names:
            client.publish(topic, self._run)
        self._sent, self._receipt, self._is_connected = {}, None, True
        if self._has_worked:
            log.warning("The broker %s is back.", self._address)
        else:
            self._has_worked = True
            self._answers.put(None)

    def _on_disconnect(self, *_: Any) -> None:
        was_connected, self._is_connected = self._is_connected, False
        if was_connected:
            log.warning("Lost the broker %s. Reconnecting.", self._address)
        elif not self._has_worked:
            self._answers.put(_TOO_OLD)

    def _on_publish(self, _: Client, __: Any, number: int, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._denials[number] = str(reason).lower()

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        text = message.payload.decode(errors="replace")
        if message.topic in self._wills:
            # A dead run's will may come long after this one began.
            if not message.retain and text == OFFLINE != self._sent.get(message.topic):
                self._sent = {}
        elif message.topic not in self._names:
            self._held[message.topic] = bytes(message.payload)
        elif _RUN.fullmatch(text) and text != self._run and not message.retain:
            self._meet(text, message.topic)

    def _meet(self, other: str, topic: str) -> None:
        """The later run answers once it has fallen silent, and the earlier puts its states back."""
        if self._has_rival:
            return
        if other < self._run:
            self._has_rival = True
            self._fault = (
                f'Another showtell already publishes to {self._address} as "{self._names[topic]}"'
                ". Stop it, or give this one its own name, as in mqtt://host/kitchen."
            )
        self._sent = {}
        self._client.publish(topic, self._run)

    def _await_answer(self) -> str | None:
        try:
            problem = self._answers.get(timeout=CONNECT_SECONDS)
        except Empty:
            problem = "it does not answer as a broker. Check the port, and mqtt:// or mqtts://"
        if problem:
            self._hang_up()
        return problem

    def _failure(self, problem: str) -> showtell.InputError:
        failure = showtell.LoginError if problem.endswith(_CHECK_LOGIN) else showtell.InputError
        return failure(f"Could not connect to the broker {self._address}: {problem}.")
