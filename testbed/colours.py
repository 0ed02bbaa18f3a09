"""A small real engine that knows things by their colour, and pictures to try it on."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from showtell import Box, Detection, LessonError
from showtell.core.evidence import Role, Shot, View
from showtell.core.footage import Footage
from showtell.engines import registry
from showtell.engines.protocol import Engine

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 30), (30, 30, 220)
LEFT, RIGHT = Box(8, 8, 28, 40), Box(36, 8, 56, 40)


def region(box):
    return np.s_[int(box.y0) : int(box.y1), int(box.x0) : int(box.x1)]


def picture(left=None, right=None, seed=0):
    """Coloured blocks on grey noise, 64x48."""
    pixels = np.random.default_rng(seed).integers(100, 140, (48, 64, 1), np.uint8).repeat(3, 2)
    for colour, box in ((left, LEFT), (right, RIGHT)):
        if colour:
            pixels[region(box)] = colour
    return pixels


DULL_RED, RUST, DULL_BLUE = (170, 70, 70), (190, 80, 55), (70, 70, 170)
"""Near misses for an object that was taught in `RED`, twice, and for one in `BLUE`."""


def chequered(left=None, right=None, seed=0):
    """As `picture`, with a pattern on each block. Other seeds are other sights of one colour."""
    pixels, random = picture(left, right, seed).astype(int), np.random.default_rng(seed)
    for colour, box in ((left, LEFT), (right, RIGHT)):
        if colour:
            cells = random.permutation([-54, 54] * 20).reshape(8, 5, 1)
            pixels[region(box)] += cells.repeat(4, 0).repeat(4, 1)
    return pixels.clip(0, 255).astype(np.uint8)


def write_photos(folder, *sides):
    """A `chequered` photo for each left colour, or pair of colours, as 0.png, 1.png, ..."""
    folder.mkdir(exist_ok=True)
    for seed, colours in enumerate(sides):
        pair = colours if len(colours) == 2 else [colours, (255, 255, 0)]  # Unlike everything.
        Image.fromarray(chequered(*pair, seed=seed)).save(folder / f"{seed}.png")
    return folder


def mask_of(box):
    mask = np.zeros((48, 64), bool)
    mask[region(box)] = True
    return mask


def write_coco(folder, pictures):
    """`pictures` holds (pixels, [(name, box, is a crowd), ...])."""
    folder.mkdir()
    names = sorted({name for _, boxes in pictures for name, _, _ in boxes})
    images, annotations = [], []
    for number, (pixels, boxes) in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png"})
        for name, box, crowd in boxes:
            annotations.append(
                {
                    "id": len(annotations),
                    "image_id": number,
                    "category_id": names.index(name),
                    "bbox": [box.x0, box.y0, box.width, box.height],
                    "iscrowd": int(crowd),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    labels = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder / "labels.json"


def mean_colour(frame, box):
    return frame.pixels[region(frame.to_pixels(box))].mean(axis=(0, 1))


class ColourEngine(Engine):
    """Keeps a note of what it is given. Its model shows any change in the order of encodings."""

    version = "1"
    per_object = False

    def __init__(self):
        self.encoded, self.fitted, self.models = [], [], []

    def encode(self, shot):
        self.encoded.append(shot)
        return {"colours": np.array([mean_colour(shot.frame, view.box) for view in shot.views])}

    def fit(self, encodings, job):
        self.fitted.append(list(encodings))
        rows = [
            (number, *colour)
            for encoding in job.steps("Combining", encodings)
            for number, role, colour in zip(
                encoding.objects, encoding.roles, encoding.arrays["colours"], strict=True
            )
            if role == Role.IS
        ]
        return {"rows": np.array(rows)}

    def detector(self, models, names):
        (model,) = models
        self.models.append(model["rows"].tolist())
        return ColourDetector(model["rows"], names)


class ColourDetector:
    def __init__(self, rows, names):
        self.rows, self.names = rows, names

    def find(self, frame):
        return sorted((self.name_box(frame, box) for box in (LEFT, RIGHT)), key=lambda d: -d.score)

    def name_box(self, frame, box):
        distances = np.linalg.norm(self.rows[:, 1:] - mean_colour(frame, box), axis=1)
        name = self.names[int(self.rows[distances.argmin(), 0])]
        return Detection(name, float(np.exp(-distances.min() / 40)), box)


class ColourSegmenter:
    def __init__(self, footage, job):
        self.footage = footage

    def outline(self, hint):
        frame = self.footage.moments[hint.moment].frame
        return ColourSegmenter(Footage.of(frame), None).pick(hint)[1][0].views[0]

    def pick(self, hint):
        box = RIGHT if hint and (*hint.points, hint.box and hint.box.centre)[0][0] > 32 else LEFT
        shots = tuple(
            Shot(moment.frame, (View(box, mask_of(box)),), moment.following)
            for moment in self.footage.moments
            if np.ptp(mean_colour(moment.frame, box)) > 50
        )
        if not shots:
            raise LessonError(f"Nothing colourful is in {self.footage.source}.")
        return "wave" if self.footage.is_clip else "photos", shots


def tell_likeness(monkeypatch):
    """Have the engine take all that has the same strongest channel for one very thing."""
    name_box = ColourDetector.name_box

    def embedded(self, frame, box):
        return replace(name_box(self, frame, box), embedding=mean_colour(frame, box))

    def likeness_to(self, frame, region, embedding):
        return lambda arrays, view: float(arrays["colours"][view].argmax() == embedding.argmax())

    monkeypatch.setattr(ColourDetector, "name_box", embedded)
    monkeypatch.setattr(ColourEngine, "likeness_to", likeness_to)


def install_engine(monkeypatch, name="patches"):
    engine = ColourEngine()
    monkeypatch.setitem(
        registry._LOADERS, name, lambda _: registry.EngineParts(engine, ColourSegmenter)
    )
    monkeypatch.setattr(registry, "ENGINES", tuple(registry._LOADERS))
    return engine


class ColourIndexer:
    """Keeps the colours of the two places, and a note of the files that it was given."""

    version, longest_side = "1", 64

    def __init__(self):
        self.summarised = []

    def summarise(self, frame):
        self.summarised.append(frame.source)
        return np.array([mean_colour(frame, box) for box in (LEFT, RIGHT)]).tobytes()

    def promise(self, detector, own, summaries):
        colours = np.frombuffer(b"".join(summaries)).reshape(-1, 2, 1, 3)
        taught = detector.rows[detector.rows[:, 0] == own, 1:]
        return np.exp(-np.linalg.norm(colours - taught, axis=3).min(axis=(1, 2)) / 40)

    def standing(self, detector, own):
        return 0.0


def install_indexer(monkeypatch, engine, name="patches"):
    indexer = ColourIndexer()
    parts = registry.EngineParts(engine, ColourSegmenter, indexer=indexer)
    monkeypatch.setitem(registry._LOADERS, name, lambda _: parts)
    return indexer
