"""What holds a file, a thread or a model until it is closed."""

from typing import Self


class Closable:
    """A ``with`` block closes it."""

    def close(self) -> None:
        """Let go of all that it holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
