"""The only code that touches rclpy.

ROS has a thread of its own, whose callbacks only put messages by. So no depth is lost while an
image is searched, and Ctrl-C never lands inside rclpy.
"""

from __future__ import annotations

import logging
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any, Self

import showtell
from showtell.integrations.ros import messages
from showtell.integrations.ros.depth import Locator
from showtell.integrations.ros.node import Node
from showtell.integrations.ros.topics import (
    SILENCE_SECONDS,
    info_beside,
    is_compressed,
    why_silent,
)

try:
    import rclpy
    from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
    from rclpy.clock import Clock
    from rclpy.event_handler import SubscriptionEventCallbacks
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
    from rclpy.signals import SignalHandlerOptions
    from rclpy.task import Future
    from sensor_msgs.msg import CameraInfo, CompressedImage, Image
    from std_srvs.srv import Trigger
    from tf2_msgs.msg import TFMessage
    from vision_msgs.msg import Detection2DArray, Detection3DArray
except ImportError as error:
    raise showtell.InputError(
        f"The ROS node needs {error.name}, which comes with ROS 2 (Jazzy or later), not from pip. "
        "Install ros-$ROS_DISTRO-vision-msgs, source /opt/ros/$ROS_DISTRO/setup.bash, and run "
        "showtell from a virtual environment made with the system's python3 and "
        "--system-site-packages."
    ) from None

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
"""How often the publishers are looked at."""
_QUEUED = 30
"""Messages of one topic that may wait while an image is searched: a second of them."""
_CLASSES = {
    messages.IMAGE: Image,
    messages.COMPRESSED_IMAGE: CompressedImage,
    messages.CAMERA_INFO: CameraInfo,
    messages.TRANSFORMS: TFMessage,
}


class Shell:
    """A node in ROS's graph. Raises `InputError` if ROS refuses its arguments or topics."""

    def __init__(
        self,
        arguments: Sequence[str],
        topic: str,
        depth: str | None,
        info: str | None,
        unit: float | None,
    ) -> None:
        self._arrived = threading.Event()
        self._listeners: list[_Listener] = []
        self._feeds: list[tuple[_Listener, Callable[[bytes, float], None]]] = []
        self._locator: Locator | None = None
        with ExitStack() as stack:
            with _refusal("its arguments"):
                options = SignalHandlerOptions.NO
                rclpy.init(args=["showtell", *arguments], signal_handler_options=options)
                stack.callback(rclpy.try_shutdown)
                self._ros = rclpy.create_node("showtell")
                stack.callback(self._ros.destroy_node)
                self._ros.declare_parameter("name", "")
            self._images = self._listen(topic, queued=1)
            self.topic = self._images.topic
            if depth:
                self._listen_for_depth(topic, depth, info, unit)
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def spin(self, memory: showtell.Memory, follower: showtell.Follower, seconds: float) -> None:
        """Until Ctrl-C."""
        ros, locator = self._ros, self._locator
        node = Node(memory, follower, self.topic, seconds, locator)
        detections = ros.create_publisher(Detection2DArray, "~/detections", 10)
        positions: Any = locator and ros.create_publisher(Detection3DArray, "~/detections_3d", 10)
        with suppress(KeyboardInterrupt), self._serving(node) as check:
            while True:
                self._arrived.wait(_TICK_SECONDS)
                self._arrived.clear()
                check()
                for data, received in self._images.take():
                    if (answer := node.see(data, received)) is not None:
                        detections.publish(answer)
                now = monotonic()
                for listener, feed in self._feeds:
                    for data, received in listener.take():
                        feed(data, received)
                for answer in locator.answers(now) if locator else ():
                    positions.publish(answer)

    @contextmanager
    def _serving(self, node: Node) -> Iterator[Callable[[], None]]:
        """Runs ROS's callbacks meanwhile. Gives a call that raises whatever has stopped them."""
        ros, executor, stopped = self._ros, SingleThreadedExecutor(), threading.Event()

        async def on_teach(_: Any, response: Any) -> Any:
            taught = Future(executor=executor)
            lesson = threads.submit(node.teach, ros.get_parameter("name").value)
            lesson.add_done_callback(taught.set_result)
            await taught
            response.success, response.message = lesson.result()
            return response

        def look_at_publishers() -> None:
            for listener in self._listeners:
                listener.match_publishers()
                listener.tell_of_silence()

        def run() -> None:
            while not stopped.is_set():
                executor.spin_once(_TICK_SECONDS)

        # A group of its own, since a lesson waits for images.
        group = MutuallyExclusiveCallbackGroup()
        ros.create_service(Trigger, "~/teach", on_teach, callback_group=group)
        # The system's clock, since a simulated one stands still while nothing plays.
        ros.create_timer(_TICK_SECONDS, look_at_publishers, clock=Clock())
        executor.add_node(ros)
        with ThreadPoolExecutor(2, "showtell ros") as threads:
            try:
                running = threads.submit(run)
                yield lambda: running.result() if running.done() else None
            finally:
                stopped.set()
                node.close()

    def _listen_for_depth(
        self, topic: str, depth: str, info: str | None, unit: float | None
    ) -> None:
        depths = self._listen(depth)
        infos = self._listen(info or self._info_of(topic), messages.CAMERA_INFO, steady=False)
        self._locator = locator = Locator(self.topic, depths.topic, unit)
        self._feeds = [(depths, locator.see_depth), (infos, locator.see_info)]
        # These two serve to align depth that the driver has not, so they may well be absent.
        for name, kind, feed in (
            (self._info_of(depth), messages.CAMERA_INFO, locator.see_depth_info),
            ("/tf_static", messages.TRANSFORMS, locator.see_transforms),
        ):
            if self._ros.resolve_topic_name(name) != infos.topic:
                self._feeds.append((self._listen(name, kind, needed=False), feed))

    def _info_of(self, topic: str) -> str:
        """It follows its pictures' remapping, unless it has one of its own."""
        resolve, beside = self._ros.resolve_topic_name, info_beside(topic)
        is_remapped = resolve(beside) != resolve(beside, only_expand=True)
        return beside if is_remapped else info_beside(resolve(topic))

    def _listen(self, name: str, kind: str | None = None, **settings: Any) -> _Listener:
        with _refusal(f'the topic "{name}"'):
            self._listeners.append(_Listener(self._ros, name, kind, self._arrived, **settings))
        return self._listeners[-1]


class _Listener:
    """A subscription that asks for as much as all of its publishers offer, and no more.

    Best effort loses most large messages, yet a reliable subscriber cannot hear a publisher
    that is best effort. Only a durable one hears what was sent once, before it came.

    Args:
        kind: the messages' type, unless they are pictures.
        needed: say so if nothing comes.
        steady: and again if no more comes.
    """

    def __init__(
        self,
        ros: Any,
        name: str,
        kind: str | None,
        arrived: threading.Event,
        queued: int = _QUEUED,
        needed: bool = True,
        steady: bool = True,
    ) -> None:
        self._ros, self._name, self._arrived, self._is_steady = ros, name, arrived, steady
        self.topic: str = ros.resolve_topic_name(name)
        pictures = messages.COMPRESSED_IMAGE if is_compressed(self.topic) else messages.IMAGE
        self._kind = kind or pictures
        self._queue: deque[tuple[bytes, float]] = deque(maxlen=queued)
        self._awaited_since = monotonic() if needed else None
        self._is_steady &= needed
        self._subscribe(is_reliable=False, is_durable=False)

    def take(self) -> list[tuple[bytes, float]]:
        """The messages that have come, each with when it did."""
        return [self._queue.popleft() for _ in range(len(self._queue))]

    def match_publishers(self) -> None:
        publishers = self._ros.get_publishers_info_by_topic(self._name)
        offers = [one.qos_profile for one in publishers if one.topic_type == self._kind]
        is_reliable = all(one.reliability == ReliabilityPolicy.RELIABLE for one in offers)
        is_durable = all(one.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in offers)
        if offers and (is_reliable, is_durable) != (self._is_reliable, self._is_durable):
            self._ros.destroy_subscription(self._subscription)
            self._subscribe(is_reliable, is_durable)

    def tell_of_silence(self) -> None:
        if self._awaited_since is None or monotonic() - self._awaited_since < SILENCE_SECONDS:
            return
        self._awaited_since = None
        published = {
            name: types
            for name, _ in self._ros.get_topic_names_and_types()
            if (types := [p.topic_type for p in self._ros.get_publishers_info_by_topic(name)])
        }
        log.warning("%s", why_silent(self.topic, self._kind, published, self._is_reliable))

    def _subscribe(self, is_reliable: bool, is_durable: bool) -> None:
        self._is_reliable, self._is_durable = is_reliable, is_durable
        quality = QoSProfile(
            depth=_QUEUED,  # With room for only one, DDS loses images that we had time for.
            reliability=ReliabilityPolicy["RELIABLE" if is_reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if is_durable else "VOLATILE"],
        )
        # Else rclpy warns of a new publisher's mismatch, which the next look puts right.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._ros.create_subscription(
            _CLASSES[self._kind], self._name, self._hear, quality, event_callbacks=events, raw=True
        )

    def _hear(self, data: bytes) -> None:
        self._queue.append((data, now := monotonic()))
        self._awaited_since = now if self._is_steady else None
        self._arrived.set()


@contextmanager
def _refusal(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rclpy's errors have no base of their own.
        why = re.sub(r", at \S+:\d+", "", str(error)).strip().rstrip(".")
        raise showtell.InputError(f"ROS refuses {what}: {why}.") from None
