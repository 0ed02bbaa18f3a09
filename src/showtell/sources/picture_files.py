"""Opening a picture file as far as its header, and saying why one cannot be read."""

from __future__ import annotations

import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from PIL import Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from showtell.core.errors import InputError
from showtell.core.threads import thread_limit
from showtell.sources.files import RAW_SUFFIXES, raw_refusal, require_file
from showtell.sources.hdr import note_curve
from showtell.sources.limits import MOST_PICTURE_PIXELS
from showtell.sources.tiff import turn_to_full_page

# Left to itself, Pillow would hand a PostScript file called a.jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM")

# What Pillow's decoders raise on a damaged file.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)
_warning_filters = threading.Lock()


@contextmanager
def open_picture(path: str | Path) -> Iterator[Image.Image]:
    """The file with only its header read. Failures inside the block become `InputError` too."""
    require_file(path)
    if Path(path).suffix.lower() in RAW_SUFFIXES:
        raise raw_refusal(str(path))
    formats = _prepare_pillow()
    with explaining_failure(str(path)):
        with quiet_pillow():
            image = Image.open(path, formats=formats)
        with image:
            if isinstance(image, TiffImageFile):
                with quiet_pillow():
                    turn_to_full_page(image, str(path))
            check_size(image.width * image.height, str(path))
            note_curve(image, path)
            yield image


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Its warnings, of size and of odd metadata, would go straight to the terminal."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield


@cache
def _prepare_pillow() -> list[str]:
    """Teach Pillow HEIC and our size limit, and return those of our formats that it has."""
    from pillow_heif import options, register_heif_opener

    Image.init()
    register_heif_opener(decode_threads=thread_limit() or options.DECODE_THREADS)
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PICTURE_PIXELS)
    return [name for name in _FORMATS if name in Image.OPEN]


def check_size(pixel_count: int, label: str) -> None:
    if not pixel_count:
        raise InputError(f"Could not read {label}: it has no pixels.")
    if pixel_count > MOST_PICTURE_PIXELS:
        raise _too_large(pixel_count, label)


def _too_large(pixel_count: int, label: str) -> InputError:
    return InputError(
        f"Could not read {label}: it has {pixel_count / 1e6:,.1f} megapixels, and the limit is "
        f"{MOST_PICTURE_PIXELS / 1e6:.0f}. Scale it down or cut it into parts."
    )


@contextmanager
def explaining_failure(label: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        # Pillow refuses before it hands over the size; its message starts with the figure.
        raise _too_large(int(re.findall(r"\d+", str(error))[0]), label) from None
    except MemoryError:
        raise InputError(
            f"Could not read {label}: there is not enough memory free for it. Scale it down."
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"Could not read {label}: it is damaged, or not a picture. "
            "JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP and GIF all work."
        ) from None
    except DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Could not read {label}: {error.strerror}.") from None
        raise InputError(
            f"Could not read {label}: it is cut off or damaged ({str(error).strip()}). "
            "Copy or export it again."
        ) from None
