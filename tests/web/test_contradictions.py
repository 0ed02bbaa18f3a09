"""A no to a thing that was taught by mistake, in real Chromium."""

import numpy as np
import pytest

from testbed import colours
from testbed.chromium import press
from testbed.colours import RED, ColourDetector, ColourEngine, mean_colour
from testbed.memories import save, shot
from tests.web.gestures import says, searched

pytestmark = pytest.mark.slow


class ColourEmbedder(ColourDetector):
    embed = staticmethod(mean_colour)


@pytest.fixture(autouse=True)
def _likeness_by_colour(monkeypatch):
    def likeness_to(self, frame, region, colour):
        return lambda arrays, view: 1 - np.abs(arrays["colours"][view] - colour).max() / 255

    monkeypatch.setattr(ColourEngine, "likeness_to", likeness_to)
    monkeypatch.setattr(colours, "ColourDetector", ColourEmbedder)


def test_answer_that_a_lesson_contradicts_gets_a_button_that_forgets_that_lesson(tab, quick):
    mistake = save(quick.memory.path, [shot("cap", RED, seed=9)]).lesson
    page = searched(tab())
    page.locator("#dropped .box").first.click()
    page.locator("#right-name").fill("mug")
    page.keyboard.press("Enter")
    says(page, 'a lesson taught this very thing as "cap"')
    press(page, "Forget that lesson")
    says(page, '"cap" keeps its other lessons', "#question")
    press(page.locator("#question"), "Forget")
    says(page, 'Forgot that lesson of "cap"')
    assert mistake not in [one.id for one in quick.memory.lessons("cap")]
