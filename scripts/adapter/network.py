"""DINOv2-small in PyTorch, with low-rank changes to its weights (Hu et al., 2021) and new heads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from showtell.core.arrays import Arrays
from showtell.models.backbone import FEATURES, PATCH
from showtell.models.dinov2_graph import HEADS, LAYERS, TAPS
from showtell.models.graph import PIXEL_MEAN, PIXEL_SPREAD

RANK = 24
OUTLINE = 64  # channels
HEAD_SCALE = 0.25  # a full-rank layer would otherwise outrun the low-rank ones
EMBEDDING = "embeddings.patch_embeddings.projection"
ATTENTION = tuple(f"attention.attention.{part}" for part in ("query", "key", "value"))
LINEAR = *ATTENTION, "attention.output.dense", "mlp.fc1", "mlp.fc2"


class Features(NamedTuple):
    """Each is (pictures, patches, d); see `showtell.models.backbone.Tokens`."""

    general: Tensor
    instance: Tensor
    outline: Tensor


class Network(nn.Module):
    """It starts as the pretrained network: the general and instance heads add nothing at first."""

    def __init__(self, weights: Arrays, device: torch.device) -> None:
        super().__init__()
        self._frozen = {name: torch.tensor(one, device=device) for name, one in weights.items()}
        self._frozen[f"{EMBEDDING}.weight"] = self._frozen[f"{EMBEDDING}.weight"].flatten(1)
        self._changed = [EMBEDDING] + [
            f"encoder.layer.{layer}.{name}" for layer in range(LAYERS) for name in LINEAR
        ]
        shapes = [self._frozen[f"{name}.weight"].shape for name in self._changed]
        self.ups = nn.ParameterList(torch.zeros(rows, RANK) for rows, _ in shapes)
        self.downs = nn.ParameterList(torch.randn(RANK, n) / n**0.5 for _, n in shapes)
        joined = FEATURES * (1 + len(TAPS))
        self.heads = nn.ModuleDict(
            {
                "general": nn.Linear(FEATURES, FEATURES),
                "instance": nn.Linear(joined, FEATURES),
                "outline": nn.Linear(joined, OUTLINE),
            }
        )
        for part in *self.heads["general"].parameters(), *self.heads["instance"].parameters():
            nn.init.zeros_(part)
        self._mean, self._spread = (
            torch.tensor(one / 255, device=device).float().view(3, 1, 1)
            for one in (PIXEL_MEAN, PIXEL_SPREAD)
        )
        self.to(device)

    def forward(self, *batches: Tensor) -> list[Features]:
        """For each batch of pictures, whose levels run from 0 to 1."""
        changes = dict(zip(self._changed, zip(self.ups, self.downs, strict=True), strict=True))
        seen = []
        for pixels in batches:
            *tapped, last = self._patches(pixels, changes)
            joined = torch.cat([*tapped, last], -1)
            general, instance, outline = (
                HEAD_SCALE * head(given).float()
                for head, given in zip(self.heads.values(), (last, joined, joined), strict=True)
            )
            general, instance = (
                functional.normalize(last + x, dim=-1) for x in (general, instance)
            )
            seen.append(Features(general, instance, outline))
        return seen

    @torch.no_grad()
    def pretrained(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self._patches(pixels, {})[-1], dim=-1)

    def learned(self) -> dict[str, Tensor]:
        """By the names that `dinov2_graph.convert` knows."""
        learned = dict(self.heads.named_parameters())
        for name, up, down in zip(self._changed, self.ups, self.downs, strict=True):
            learned |= {f"{name}.up": up, f"{name}.down": down}
        return learned

    def adapter(self) -> Arrays:
        scales = dict.fromkeys(self.heads.state_dict(), HEAD_SCALE)
        scaled = {name: scales.get(name, 1) * part for name, part in self.learned().items()}
        return {name: part.detach().half().cpu().numpy() for name, part in scaled.items()}

    def load(self, adapter: Arrays) -> None:
        """Go on from what `adapter` gave."""
        scales = dict.fromkeys(self.heads.state_dict(), HEAD_SCALE)
        for name, part in self.learned().items():
            part.data.copy_(torch.tensor(adapter[name]).float() / scales.get(name, 1))

    def _patches(
        self, pixels: Tensor, changes: Mapping[str, tuple[Tensor, Tensor]]
    ) -> list[Tensor]:
        """After each of `TAPS` and after the last layer, normalised."""

        weights = self._frozen

        def pair(name: str) -> tuple[Tensor, Tensor]:
            return weights[f"{name}.weight"], weights[f"{name}.bias"]

        def linear(tokens: Tensor, name: str) -> Tensor:
            """Kept apart, a change needs no gradient of the whole weight: a third less work."""
            plain = functional.linear(tokens.flatten(0, 1), *pair(name))
            if name in changes:
                up, down = changes[name]
                plain = plain.addmm(tokens.flatten(0, 1) @ down.T, up.T)
            return plain.unflatten(0, tokens.shape[:2])

        def norm(tokens: Tensor, name: str) -> Tensor:
            return functional.layer_norm(tokens, (FEATURES,), *pair(name), eps=1e-6)

        rows, columns = (side // PATCH for side in pixels.shape[2:])
        squares = ((pixels - self._mean) / self._spread).view(-1, 3, rows, PATCH, columns, PATCH)
        squares = squares.permute(0, 2, 4, 1, 3, 5).reshape(len(pixels), rows * columns, -1)
        positions = weights["embeddings.position_embeddings"]
        table = positions[:, 1:].mT.unflatten(2, (round(positions.shape[1] ** 0.5), -1))
        table = functional.interpolate(table, (rows, columns), mode="bicubic").flatten(2).mT
        first = (weights["embeddings.cls_token"] + positions[:, :1]).expand(len(pixels), -1, -1)
        tokens = torch.cat([first, linear(squares, EMBEDDING) + table], 1)
        tapped = []
        for layer in range(LAYERS):
            stem = f"encoder.layer.{layer}"
            normed = norm(tokens, f"{stem}.norm1")
            parts = (linear(normed, f"{stem}.{one}") for one in ATTENTION)
            parts = (one.unflatten(2, (HEADS, -1)).transpose(1, 2) for one in parts)
            attended = functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
            change = linear(attended, f"{stem}.attention.output.dense")
            tokens = tokens.addcmul(change, weights[f"{stem}.layer_scale1.lambda1"])
            hidden = linear(norm(tokens, f"{stem}.norm2"), f"{stem}.mlp.fc1")
            change = linear(functional.gelu(hidden), f"{stem}.mlp.fc2")
            tokens = tokens.addcmul(change, weights[f"{stem}.layer_scale2.lambda1"])
            if layer in TAPS:
                tapped.append(functional.layer_norm(tokens, (FEATURES,), eps=1e-6))
        return [one[:, 1:] for one in (*tapped, norm(tokens, "layernorm"))]
