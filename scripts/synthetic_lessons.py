"""Lessons and searches to fit scores on, so that no trial's picture is fitted on.

They are pasted together from a folder of everyday photographs. The middle of one with nobody in it
(none_*.jpg) is a thing, and one with people in it is a room. Only pictures whose licence, in the
folder's credits.csv, is neither NC nor ND are used.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.optimize import minimize

from showtell import Box, Frame
from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.evidence import Role, Shot, View
from showtell.engines.protocol import Encoding, Engine
from showtell.vision.regions import box_round

WIDTH, HEIGHT = 320, 240
MEMORIES = 2, 4, 10  # things known
VIEWS, SEARCHES = 8, 9  # of each thing
RIGHT, WRONG = 0.5, 0.2  # IoU with the thing; a region between the two is left out
GREY_SHARE = 0.15  # of the cameras
WEIGHT_SPREAD = 3.0  # of the prior: synthetic cues are cleaner than real ones, and none may rule

Query = tuple[Frame, int | None, Box]  # the picture, which known thing it shows, and where

random = np.random.default_rng(0)


@dataclass(frozen=True)
class Setup:
    thing: Pixels
    room: Pixels
    radii: Array
    grey: bool
    lamp: Array | float = 1.0

    def film(self, frames: int = 1) -> tuple[list[Frame], Mask]:
        """A few frames in a row of the thing in a new pose and light, and its first mask."""
        centre = random.uniform(0.1, 0.9, 2) * (WIDTH, HEIGHT)
        turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 20), 1)[:, :2]
        pose = turn / (self.radii * random.lognormal(0, 0.2) * random.lognormal(0, 0.1, 2))[:, None]
        places = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))) - centre
        on_disc = places @ pose.T
        distance = np.linalg.norm(on_disc, axis=2)
        # The photograph is wrapped round a ball, so turning it shows other parts.
        on_ball = on_disc * (np.arcsin(np.minimum(distance, 1)) / (distance + 1e-9))[..., None]
        source = (0.5 + (on_ball + random.normal(0, 0.4, 2)) / 6) * self.thing.shape[1::-1]
        source = source.astype(np.float32)
        thing = cv2.remap(self.thing, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        shade = np.exp(np.clip(on_disc, -1, 1) @ random.normal(0, 0.2, 2) + random.normal(0, 0.15))
        mask = (distance < 1) & (on_disc @ turn[0] < random.uniform(0.4, 1.5))  # A hand hides some.
        layer = np.dstack([thing * shade[..., None], mask]).astype(np.float32)
        step, blur = random.integers(-3, 4, 2), random.uniform(0.4, 1.2)
        light = self.lamp * random.lognormal(0, 0.1) * random.lognormal(0, 0.05, 3)
        shown = []
        for frame in range(frames):
            moved = np.roll(layer, frame * step, axis=(0, 1))
            picture = np.where(moved[..., 3:] > 0, moved[..., :3], self.room) * light
            picture = cv2.GaussianBlur(picture, (0, 0), blur) + random.normal(0, 2, picture.shape)
            if self.grey:
                picture[:] = picture.mean(axis=2, keepdims=True)
            shown.append(Frame.of(np.clip(picture, 0, 255).astype(np.uint8)))
        return shown, mask


def memories(
    folder: Path, engine: Engine, frames: int = 1
) -> Iterator[tuple[int, list[Encoding], list[Query]]]:
    """For each of `MEMORIES`: its size, encodings of shots this long, and pictures to search."""
    things, rooms = _photographs(folder)
    for known, end in zip(MEMORIES, np.cumsum(MEMORIES), strict=True):
        setups = [
            Setup(things[n], rooms[n], random.uniform(22, 60, 2), random.random() < GREY_SHARE)
            for n in range(end - known, end)
        ]
        encodings = list(_encodings(setups, engine, frames))
        searches = list(_searches(setups, things[sum(MEMORIES) :], rooms[sum(MEMORIES) :]))
        yield known, encodings, searches


def logistic_regression(right: Array, inputs: Array) -> Array:
    """A weight for each column of the inputs."""
    signs = 2 * right - 1

    def loss(weights: Array) -> float:
        misfit = np.logaddexp(0, -signs * (inputs @ weights)).sum()
        return misfit + (weights**2).sum() / (2 * WEIGHT_SPREAD**2)

    return minimize(loss, np.zeros(inputs.shape[1])).x


def _photographs(folder: Path) -> tuple[list[Pixels], list[Pixels]]:
    with (folder / "credits.csv").open(encoding="utf-8", newline="") as file:
        licences = {row["name"]: row["licence"] for row in csv.DictReader(file)}
    free = [name for name, terms in licences.items() if "-NC" not in terms and "-ND" not in terms]
    things, rooms = [], []
    for name in random.permutation(free):
        picture = Image.open(folder / f"{name}.jpg").convert("RGB").resize((WIDTH, HEIGHT))
        (things if name.startswith("none_") else rooms).append(np.asarray(picture))
    return things, rooms


def _encodings(setups: list[Setup], engine: Engine, frames: int) -> Iterator[Encoding]:
    for owner, setup in enumerate(setups):
        for _ in range(VIEWS):
            (first, *following), mask = setup.film(frames)
            shot = Shot(first, (View(box_round(mask), mask),), tuple(following))
            yield Encoding(engine.encode(shot), (owner,), (Role.IS,))


def _searches(setups: list[Setup], strangers: list[Pixels], rooms: list[Pixels]) -> Iterator[Query]:
    """By turns: a thing where it was taught, the thing elsewhere, and an unknown thing."""
    for owner, setup in enumerate(setups):
        for turn in range(SEARCHES):
            room, stranger = (pool[random.integers(len(pool))] for pool in (rooms, strangers))
            lamp = random.lognormal(0, 0.25) * random.lognormal(0, 0.12, 3)
            moved = replace(setup, room=room, lamp=lamp)
            (frame,), mask = (setup, moved, replace(moved, thing=stranger))[turn % 3].film()
            yield frame, None if turn % 3 == 2 else owner, box_round(mask)
