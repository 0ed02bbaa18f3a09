"""Random tensors, from a generator of their own so that threads draw repeatably."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional


class Dice:
    def __init__(self, seed: int, device: torch.device) -> None:
        self.device, self._generator = device, torch.Generator(device).manual_seed(seed)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self._generator)

    def normal(self, spread: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).normal_(0, spread, generator=self._generator)

    def below(self, end: int, *shape: int) -> Tensor:
        return torch.randint(end, shape, generator=self._generator, device=self.device)

    def factor(self, spread: float, *shape: int) -> Tensor:
        return self.normal(spread, *shape).exp()

    def chance(self, share: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < share

    def field(self, spread: float, count: int, size: tuple[int, ...]) -> Tensor:
        """(count, 1, *size): factors that change smoothly over a picture, as light does."""
        return functional.interpolate(self.factor(spread, count, 1, 3, 3), size, mode="bilinear")
