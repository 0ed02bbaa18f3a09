"""What one of several cameras is told, and what it says of itself. Nothing heavy is loaded."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from showtell.core.detection import DEFAULT_THRESHOLD
from showtell.core.errors import InputError
from showtell.core.names import listed_names
from showtell.finding.result import DEFAULT_LINGER
from showtell.finding.schedule import check_key_frame_rate
from showtell.finding.search import check_threshold
from showtell.sources.addresses import SCHEMES, split_address
from showtell.sources.kinds import classify

CameraState: TypeAlias = Literal["connecting", "live", "dark", "down", "refused"]


@dataclass(frozen=True)
class CameraSettings:
    """A camera's number or a stream's address, and what `Memory.watch` would be given with it.

    Attributes:
        only: a name that is not taught yet is looked for once it is.
        linger: as for `Memory.logbook`.
        zones, ignore: in pixels. If either is given, the areas that the memory keeps are not used.
    """

    source: str | int = field(repr=False)
    _: KW_ONLY
    only: str | Iterable[str] | None = None
    threshold: float = DEFAULT_THRESHOLD
    thorough: bool = False
    every_frame: bool = False
    key_frame_rate: float = 1.0
    linger: float = DEFAULT_LINGER
    zones: Mapping[str, Sequence[float]] = field(default_factory=dict)
    ignore: Sequence[Sequence[float]] = ()

    def __post_init__(self) -> None:
        address = split_address(str(self.source))
        if not classify(self.source).is_live or (address and address[0] not in SCHEMES):
            # Not quoted: what is no address may be a password, and cannot be masked.
            raise InputError(
                "A camera is a number, or an address that starts with "
                "rtsp://, rtsps://, http:// or https://."
            )
        object.__setattr__(self, "only", listed_names(self.only))
        check_threshold(self.threshold)
        check_key_frame_rate(self.key_frame_rate)
        if not 0 <= self.linger < math.inf:
            raise InputError(f"The time to linger must be 0 or more seconds, not {self.linger}.")


@dataclass(frozen=True)
class Health:
    """How a camera is doing.

    Attributes:
        state: one that is ``down`` is being tried again. One whose login was ``refused`` is not,
            for that would get its account locked.
        since: when it came into that state.
        detail: why it is down or refused, in words that do not give its address.
    """

    state: CameraState
    since: datetime
    detail: str | None = None
