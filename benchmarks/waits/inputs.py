"""Small and large inputs, made from everyday pictures and footage."""

import json
import shutil

import av
import numpy as np
from PIL import Image

PHONE = 4032, 3024
GRAIN = 6
"""Levels of sensor noise, which give an enlarged picture a real photo's weight."""


def phone_photos(pictures, folder):
    folder.mkdir()
    grain = np.random.default_rng(0).integers(0, GRAIN, (*PHONE[::-1], 3), np.uint8)
    for picture in pictures:
        pixels = np.asarray(Image.open(picture).convert("RGB").resize(PHONE))
        grainy = np.minimum(pixels, 255 - GRAIN) + grain
        Image.fromarray(grainy).save(folder / picture.name, quality=92)
    return sorted(folder.iterdir())


def middle(picture):
    """A box round the middle, where these pictures have their subject."""
    width, height = Image.open(picture).size
    return width // 5, height // 5, width * 4 // 5, height * 4 // 5


def labelled(pictures, folder):
    """A COCO file, in which each picture's middle is named after its folder."""
    folder.mkdir()
    names = sorted({picture.parent.name for picture in pictures})
    images, annotations = [], []
    for number, picture in enumerate(pictures):
        shutil.copyfile(picture, folder / f"{number}.jpg")
        (width, height), (x0, y0, x1, y1) = Image.open(picture).size, middle(picture)
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": width, "height": height}
        )
        box, category = [x0, y0, x1 - x0, y1 - y0], names.index(picture.parent.name)
        annotations.append({"id": number, "image_id": number, "category_id": category, "bbox": box})
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    labels = {"images": images, "annotations": annotations, "categories": categories}
    (path := folder / "labels.json").write_text(json.dumps(labels))
    return path


def repeated(clip, seconds, path):
    """The clip over and over, without coding it again."""
    with av.open(clip) as source, av.open(path, "w") as target:
        stream = source.streams.video[0]
        copy = target.add_stream_from_template(stream)
        for turn in range(round(seconds / (stream.duration * stream.time_base))):
            source.seek(0)
            for packet in source.demux(stream):
                if packet.dts is not None:
                    packet.pts += turn * stream.duration
                    packet.dts += turn * stream.duration
                    packet.stream = copy
                    target.mux(packet)
    return path
