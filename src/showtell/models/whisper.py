"""Whisper (Radford et al., 2022), run on this machine."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import torch
import transformers

from showtell.core.arrays import Array
from showtell.core.errors import ModelError
from showtell.models import hub

# Tiny is half the size, and hears "blue muck" and "staple".
REPOSITORY = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
_WEIGHTS = "model.safetensors"
_SETTINGS = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
)

_NO_SPEECH = 0.5
"""Of the no-speech token. Past it the words are made up: silence comes out as "you"."""
_OTHER_LANGUAGE = 0.6
"""A word or two leaves the language in doubt, and then English is the better guess."""
_MOST_TOKENS = 96

log = logging.getLogger(__name__)


class Whisper:
    """Loaded from a folder, or else from the hub's cache."""

    def __init__(self, folder: Path | None) -> None:
        folder = folder or _from_hub()
        transformers.logging.disable_progress_bar()
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(
                folder, local_files_only=True
            )
            self._model = transformers.WhisperForConditionalGeneration.from_pretrained(
                folder, local_files_only=True
            )
        except Exception as error:  # Each of its file readers has errors of its own.
            raise ModelError(
                f"Could not load Whisper from {folder} ({type(error).__name__}). "
                f"It must hold {_WEIGHTS} and the .json files of {REPOSITORY}."
            ) from error

    def transcribe(self, samples: Array, rate: int) -> str:
        """What is said in up to 30 seconds of mono sound; empty if nothing is."""
        with torch.inference_mode():
            features = self._processor(samples, sampling_rate=rate, return_tensors="pt")
            tokens = self._decode(self._model.get_encoder()(features.input_features))
        text = self._processor.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return str(text).strip()

    def _decode(self, encoded: Any) -> list[int]:
        """Greedily. `generate` would not give the first step's odds of speech and language."""
        settings, past = self._model.generation_config, None

        def odds_after(*tokens: int) -> Any:
            nonlocal past
            step = self._model(
                encoder_outputs=encoded,
                decoder_input_ids=torch.tensor([tokens]),
                cache=past,
            )
            past = step.cache
            return step.logits[0, -1].softmax(-1)

        odds = odds_after(settings.decoder_start_token_id)
        if odds[settings.no_timestamps_token_id - 1] > _NO_SPEECH:
            return []
        language = max(settings.lang_to_id.values(), key=lambda token: odds[token])
        if odds[language] < _OTHER_LANGUAGE:
            language = settings.lang_to_id["<|en|>"]
        task = settings.task_to_id["transcribe"]
        odds = odds_after(language, task, settings.no_timestamps_token_id)
        tokens: list[int] = []
        while len(tokens) < _MOST_TOKENS:
            odds[settings.suppress_tokens] = 0  # Brackets and notes, as in "[Music]".
            if (token := int(odds.argmax())) == settings.eos_token_id:
                break
            tokens.append(token)
            odds = odds_after(token)
        return tokens


def _from_hub() -> Path:
    if not hub.cached(REPOSITORY, REVISION, _WEIGHTS):
        log.info("Fetching the Whisper model (290 MB). This happens once.")
    by_hand = f"Name a folder that holds {REPOSITORY} in SHOWTELL_WHISPER."
    for name in (*_SETTINGS, _WEIGHTS):
        path = hub.fetch(REPOSITORY, REVISION, name, title="Whisper", by_hand=by_hand)
    return path.parent
