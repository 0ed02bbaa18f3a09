"""A trial's clips as lessons, and their encodings."""

from pathlib import Path

from showtell.core.evidence import Role
from showtell.core.job import SILENT
from showtell.engines.motion_segmenter import MotionSegmenter
from showtell.engines.protocol import Encoding
from showtell.engines.words.encoder import encode_shot
from showtell.engines.words.settings import WordSettings
from showtell.sources.footage import sample_footage
from showtell.teaching.lesson import Lesson


def read_lessons(trial: Path) -> dict[str, Lesson]:
    lessons = {}
    for clip in sorted(trial.glob("teach/*.mp4")):
        footage = sample_footage(clip)
        segmenter = MotionSegmenter(footage, SILENT)
        lessons[clip.stem] = Lesson(*segmenter.pick(None), footage, segmenter)
    return lessons


def encodings_of(lessons: dict[str, Lesson], settings: WordSettings) -> list[Encoding]:
    return [
        Encoding(encode_shot(shot, settings), (owner,), (Role.IS,))
        for owner, lesson in enumerate(lessons.values())
        for shot in lesson.shots
    ]
