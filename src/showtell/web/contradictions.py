"""The lessons that a correction or an answer contradicts, as the API tells of them."""

from typing import Self

from pydantic import BaseModel, Field

import showtell


class ContradictedLesson(BaseModel):
    """It taught the very thing as `name`, and was left as it is."""

    name: str
    lesson: int
    view: int | None = Field(description="The one view that shows it, if the others do not.")
    is_all: bool = Field(description="Whether nothing else shows that object.")

    @classmethod
    def each(cls, corrected: showtell.Corrected) -> list[Self]:
        return [
            cls(name=one.name, lesson=one.lesson.id, view=one.view, is_all=one.is_all)
            for one in corrected.contradicts
        ]
