"""Each engine's name, with its lesson method. Nothing heavy is imported until it is used."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.core.errors import InputError

if TYPE_CHECKING:
    from showtell.core.evidence import Shot
    from showtell.core.footage import Footage
    from showtell.core.frame import Frame
    from showtell.core.job import Job
    from showtell.engines.indexer import Indexer
    from showtell.engines.patches.settings import PatchSettings
    from showtell.engines.proposer import RegionProposer
    from showtell.engines.protocol import Engine
    from showtell.engines.segmenter import Segmenter
    from showtell.engines.words.detector import Voter
    from showtell.models.backbone import Backbone

DEFAULT_ENGINE = "patches"


@dataclass(frozen=True)
class EngineParts:
    """An engine, the way it reads a lesson's footage, and its part in discovery."""

    engine: Engine
    segmenter: Callable[[Footage, Job], Segmenter]
    proposer: Callable[[], RegionProposer] | None = None
    """None for the one that needs no weights."""
    outlined: Callable[[Shot], Shot] = lambda shot: shot
    """Gives imported boxes their masks."""
    look_ahead: Callable[[Frame], None] = lambda frame: None
    """Begins the segmenter's work on a frame while the rest of its clip is being recorded."""
    indexer: Indexer | None = None
    """Without one, a photo library is searched whole for each object."""


def patches(
    adapted: Backbone, settings: PatchSettings, model_folder: Path | None = None
) -> EngineParts:
    """The adapter tells things apart. What a thing is at all, the pretrained network knows best."""
    from showtell.engines.patches.engine import PatchesEngine
    from showtell.engines.patches.indexer import PatchIndexer
    from showtell.engines.patches.outlines import Outliners
    from showtell.engines.patches.proposer import PatchProposer
    from showtell.engines.patches.segmenter import PatchSegmenter, outlined
    from showtell.models.backbone import load_backbone
    from showtell.models.sam import load_sam

    pretrained = partial(load_backbone, model_folder)
    outliners = Outliners(pretrained, partial(load_sam, model_folder))
    return EngineParts(
        PatchesEngine(adapted, settings),
        partial(PatchSegmenter, outliners),
        lambda: PatchProposer(pretrained()),
        partial(outlined, outliners),
        outliners.look_ahead,
        PatchIndexer(adapted, settings),
    )


def _patches(model_folder: Path | None) -> EngineParts:
    from showtell.engines.patches.settings import PatchSettings
    from showtell.models.backbone import load_backbone

    return patches(load_backbone(model_folder, adapted=True), PatchSettings(), model_folder)


def _cooccurrence(_: Path | None) -> EngineParts:
    from showtell.engines.words.bayes import BayesVoter

    return _weight_free(BayesVoter)


def _jointboost(_: Path | None) -> EngineParts:
    from showtell.engines.words.jointboost import BoostedVoter

    return _weight_free(BoostedVoter)


def _weight_free(voter: type[Voter]) -> EngineParts:
    from showtell.engines.motion_segmenter import MotionSegmenter
    from showtell.engines.words.engine import WordEngine
    from showtell.engines.words.settings import WordSettings

    return EngineParts(WordEngine(voter, WordSettings.from_environment()), MotionSegmenter)


def _siamese(_: Path | None) -> EngineParts:
    from showtell.engines.motion_segmenter import MotionSegmenter
    from showtell.engines.siamese.engine import SiameseEngine
    from showtell.engines.siamese.proposer import SiameseProposer
    from showtell.engines.siamese.settings import SiameseSettings

    settings = SiameseSettings()
    return EngineParts(SiameseEngine(settings), MotionSegmenter, lambda: SiameseProposer(settings))


_LOADERS: dict[str, Callable[[Path | None], EngineParts]] = {
    "patches": _patches,
    "cooccurrence": _cooccurrence,
    "jointboost": _jointboost,
    "siamese": _siamese,
}

ENGINES = tuple(_LOADERS)


def register(name: str, loader: Callable[[Path | None], EngineParts]) -> None:
    """One more engine for this process, such as a benchmark's with other settings."""
    _LOADERS[name] = loader


def check_engine_name(name: str) -> str:
    if name not in _LOADERS:
        raise InputError(f'There is no engine "{name}". Choose from: {", ".join(ENGINES)}.')
    return name


def load_engine(name: str, model_folder: Path | None = None) -> EngineParts:
    """The named engine, ready to use. Raises `ModelError` if it needs a model that is not there."""
    return _LOADERS[check_engine_name(name)](model_folder)
