"""A folder of small photos, and a memory whose colour engine can index them."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from showtell import Memory
from testbed.colours import BLUE, LEFT, RED, ColourDetector, ColourIndexer, install_indexer, picture

YELLOW = (255, 255, 0)
"""Unlike all that is taught."""


@dataclass
class Shelf:
    """`searched` notes the file of each search, and `indexer.summarised` of each reading."""

    memory: Memory
    folder: Path
    indexer: ColourIndexer
    searched: list[str]
    seed: int = 0

    @classmethod
    def of(cls, memory, engine, folder, monkeypatch):
        searched, find = [], ColourDetector.find

        def noted(detector, frame):
            searched.append(Path(frame.source).name)
            return find(detector, frame)

        monkeypatch.setattr(ColourDetector, "find", noted)
        folder.mkdir()
        return cls(memory, folder, install_indexer(monkeypatch, engine), searched)

    @property
    def index_file(self):
        return self.memory.path.with_name(f"{self.memory.path.name}.index")

    def put(self, name, left=YELLOW, right=YELLOW):
        """No two are alike."""
        self.seed += 1
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(left, right, self.seed)).save(path, "PNG")
        return path

    def teach(self, name):
        self.memory.teach(name, picture({"red": RED, "blue": BLUE}[name]), box=LEFT)

    def index(self):
        self.indexer.summarised.clear()
        return self.memory.index(self.folder)

    def ask(self, name, **options):
        """The photos' paths inside the folder, as they came."""
        self.searched.clear()
        return self.named(self.memory.photos(name, **options))

    def listed(self, name, order="score"):
        return self.named(self.memory.library.listing(name, order))

    def named(self, photos):
        return [Path(one.source).relative_to(self.folder).as_posix() for one in photos]

    def id_of(self, name):
        path = str(self.folder / name)
        return next(one.id for one in self.memory.library.listing() if one.source == path)
