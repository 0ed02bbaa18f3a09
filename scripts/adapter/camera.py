"""What a lamp and a poor camera do to a whole picture, as against a thing's own colours."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from scripts.adapter.dice import Dice

BLOCK = 7  # pixels of compression: it fits any picture of whole patches


def filmed(pixels: Tensor, dice: Dice, softest: float) -> Tensor:
    """(n, 3, height, width) from 0 to 1, blurred by up to `softest` pixels; a few are grey."""
    count = len(pixels)
    each = count, 1, 1, 1
    severity = dice.uniform(0.4, 1.3, *each).clamp(max=1)
    pixels = pixels.lerp(_exposed(_in_other_colours(pixels, dice), dice), severity)
    pixels = _blurred(pixels, dice, softest)
    pixels = pixels + dice.normal(0.03, *pixels.shape) * dice.uniform(0, 1, *each) ** 2
    sensor = dice.normal(0.5, count, 3, 1, 1).softmax(1)
    pixels = _compressed(pixels, dice)
    return torch.where(dice.chance(0.06, *each), (pixels * sensor).sum(1, True), pixels).clamp(0, 1)


def _in_other_colours(pixels: Tensor, dice: Dice) -> Tensor:
    """A colour matrix moves hues and leaves greys alone. A lamp moves the greys too."""
    count = len(pixels)
    each = count, 1, 1, 1
    matrix = dice.normal(0.09, count, 3, 3) * (1 + dice.chance(0.3, count, 1, 1))
    grey = pixels.mean(1, keepdim=True)
    pixels = pixels + torch.einsum("nij,njyx->niyx", matrix, pixels - grey)
    pixels = grey.lerp(pixels, dice.factor(0.32, *each)).clamp(0, 1)
    warmth = dice.normal(0.1, *each) * (1 + dice.chance(0.2, *each))
    tint = dice.normal(0.045, count, 3, 1, 1) * (1 + 5 * dice.chance(0.06, *each))
    return pixels * (warmth * pixels.new_tensor([1, 0, -1]).view(3, 1, 1) + tint).exp()


def _exposed(pixels: Tensor, dice: Dice) -> Tensor:
    """Some are burnt out and some dark. Blacks may be crushed, or lifted by flare."""
    each = len(pixels), 1, 1, 1
    draw, far = dice.uniform(0, 1, *each), dice.uniform(1.4, 2.2, *each)
    gain = torch.where(draw < 0.12, far, dice.factor(0.25, *each))
    gain = torch.where(draw > 0.88, far**-1.5, gain)
    pixels = pixels ** dice.factor(0.25, *each) * dice.field(0.12, each[0], pixels.shape[2:])
    black = dice.uniform(-0.16, 0.14, *each) * dice.chance(0.4, *each)
    return ((pixels - black) / (1 - black) * gain).clamp(0, 1)


def _blurred(pixels: Tensor, dice: Dice, softest: float) -> Tensor:
    each = len(pixels), 1, 1
    line = torch.arange(-5.0, 6, device=dice.device)
    turn = dice.uniform(0, math.pi, *each)
    along = line * turn.cos() + line[:, None] * turn.sin()
    across = line * turn.sin() - line[:, None] * turn.cos()
    width = 0.3 + softest * dice.uniform(0, 1, *each) ** 2.5
    length = width + dice.chance(0.12, *each) * dice.uniform(0, 2 * softest, *each)
    kernels = (-((along / length) ** 2 + (across / width) ** 2) / 2).flatten(1).softmax(1)
    # Denormal weights would make a CPU crawl.
    kernels = functional.threshold(kernels, 1e-6, 0).view(-1, 1, 11, 11).repeat_interleave(3, 0)
    padded = functional.pad(pixels, (5,) * 4, "replicate").flatten(0, 1)[None]
    return functional.conv2d(padded, kernels, groups=len(kernels)).view_as(pixels)


def _compressed(pixels: Tensor, dice: Dice) -> Tensor:
    """As JPEG does it."""
    line = torch.arange(float(BLOCK), device=dice.device)
    basis = functional.normalize(torch.cos((line + 0.5) * line[:, None] * math.pi / BLOCK), dim=1)
    basis = torch.kron(basis, basis)
    shift = int(dice.below(BLOCK))
    blocks = pixels.roll((shift, shift), (2, 3)).unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK))
    blocks = blocks.transpose(3, 4)
    strength = 1e-3 + 0.05 * dice.uniform(0, 1, len(pixels), 1, 1, 1, 1) ** 2
    steps = strength * (1 + (line + line[:, None]).flatten() / 2)
    kept = ((blocks.flatten(4) @ basis.T / steps).round() * steps) @ basis
    return kept.view_as(blocks).transpose(3, 4).reshape_as(pixels).roll((-shift, -shift), (2, 3))
