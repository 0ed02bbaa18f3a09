"""Interlaced video without its combs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby, pairwise
from typing import cast

from av.filter import Graph
from av.video.frame import VideoFrame

from showtell.core.threads import thread_limit

_SMALLEST_SIDE = 8
"""The filter refuses a picture of a few lines."""


def deinterlaced(frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """One frame for each, with its time. Progressive video passes untouched and without delay."""
    for _, run in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        for frame in run:
            if frame.interlaced_frame and min(frame.width, frame.height) >= _SMALLEST_SIDE:
                yield from _filtered(frame, run)  # noqa: B031 (the rest of the run)
            else:
                yield frame


def _filtered(first: VideoFrame, rest: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """bwdif keeps the lines of both fields where nothing moves. It answers a frame late."""
    graph = Graph()
    graph.threads = thread_limit()
    graph.link_nodes(
        graph.add_buffer(None, first.width, first.height, first.format, time_base=Fraction(1)),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("buffersink"),
    ).configure()
    graph.push(first)
    for due, following in pairwise(chain([first], rest, [None])):
        graph.push(following)
        whole = cast(VideoFrame, graph.pull())
        if due and due.time_base:  # The filter counts time in fields.
            whole.pts, whole.time_base = due.pts, due.time_base
        yield whole
