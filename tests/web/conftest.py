import shutil
import threading

import av
import pytest
from playwright.sync_api import expect

from showtell.demo import backdrops, scenes
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, MUG
from testbed.chromium import chromium
from testbed.colours import BLUE, GREEN, RED, picture
from testbed.web import PATIENCE, serving, write_y4m


@pytest.fixture(scope="session")
def still_life():
    """The mug, and a can that is not taught."""
    scene = scenes.Scene(backdrops.shelves())
    return scene.place(MUG, 190, 290, 190, Pose(20, 16)).place(CAN, 470, 290, 190, Pose(0, 16))


@pytest.fixture(scope="session")
def wave_clip(tmp_path_factory):
    frames = list(scenes.wave(MUG))[:9:3]
    return scenes.write_clip(tmp_path_factory.mktemp("wave") / "wave.mp4", frames)


@pytest.fixture(scope="session")
def classroom(tmp_path_factory, wave_clip):
    """The mug, taught once through the API: the memory, and the reports of both steps."""
    path = tmp_path_factory.mktemp("classroom") / "memory.db"
    with serving(path) as api:
        asked = {"uploads": [api.upload(wave_clip.read_bytes(), "wave.mp4")]}
        draft = api.finish(api.post("drafts", json=asked))
        known_before = api.names()
        saved = api.finish(api.post(f"drafts/{draft['id']}/save", json={"name": MUG.name}))
    return path, draft, known_before, saved


@pytest.fixture
def knows_the_mug(tmp_path, classroom):
    return shutil.copy(classroom[0], tmp_path / "memory.db")


@pytest.fixture
def taught(knows_the_mug):
    with serving(knows_the_mug) as api:
        yield api


@pytest.fixture
def quick(path, engine):
    """A server with the stand-in engine, which knows a red mug and a blue cap."""
    with serving(path) as api:
        api.memory.teach("mug", picture(RED))
        api.memory.teach("cap", picture(BLUE))
        yield api


@pytest.fixture
def cut_off_clip(tmp_path, monkeypatch):
    """The first quarter of 30 seconds."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # With it, no other thread decodes.
    clip = tmp_path / "walk.mkv"
    with av.open(str(clip), "w") as video:
        stream = video.add_stream("mjpeg", 2, width=64, height=48, pix_fmt="yuvj420p")
        for _ in range(60):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture(RED), format="rgb24")))
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 4])
    return clip


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    """A server that knows nothing, for tests that teach it nothing."""
    with serving(tmp_path_factory.mktemp("blank") / "memory.db") as api:
        yield api


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    film = tmp_path_factory.mktemp("camera") / "camera.y4m"
    with chromium(
        write_y4m(film, [scenes.Scene(picture(GREEN))], 4), reduced_motion="reduce"
    ) as page:
        yield page.context


@pytest.fixture
def tab(browser, quick):
    """Opens a tab. Its camera stays off until a test turns it on."""
    tabs = []

    def opened(where="camera", size=(900, 600)):
        tabs.append(page := browser.new_page())
        page.add_init_script("navigator.permissions.query = async () => ({})")
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(f"{quick.link}#{where}")
        expect(page.locator("#gallery li")).not_to_have_count(0)
        expect(page.locator("nav a[aria-current=page]")).to_have_count(1)
        return page

    yield opened
    for page in tabs:
        page.close()


@pytest.fixture
def hold(quick, monkeypatch):
    """Holds a call of the memory, before or after its work, until `gate.go` is set."""
    gates = []

    class Gate:
        def __init__(self, name, after=False):
            self.reached, self.go, self.hooks = threading.Event(), threading.Event(), {}
            real = getattr(quick.memory, name)

            def held(*arguments, **options):
                self.arguments, self.hooks = arguments, options
                answer = real(*arguments, **options) if after else None
                self.reached.set()
                self.go.wait(PATIENCE)
                return answer if after else real(*arguments, **options)

            monkeypatch.setattr(quick.memory, name, held)
            gates.append(self)

    yield Gate
    for gate in gates:
        gate.go.set()
