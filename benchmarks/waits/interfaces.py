"""Each feature as a user of each interface asks for it. A missing method is not offered there.

Footage is a list of files: one clip, or photos.
"""

import showtell
from benchmarks.command import measured
from benchmarks.waits.inputs import middle
from testbed.chromium import press

NEW = "new thing"


class CommandLine:
    def __init__(self, api, page):
        self._run = lambda *words: measured(*words, "--memory", api.memory.path)

    def teach(self, files):
        self._run("teach", NEW, *files)

    def find(self, files):
        self._run("find", *files)

    def correct(self, photo):
        self._run("correct", photo, "--box", ",".join(map(str, middle(photo))), "--is", NEW)

    def import_(self, labels):
        self._run("import", labels)

    def discover(self, files):
        self._run("discover", *files)

    def review(self, files):
        self._run("review", *files, "--json")

    def export(self, folder):
        self._run("export", folder)

    def forget(self, name):
        self._run("forget", name, "--yes")


class Library:
    def __init__(self, api, page):
        self._memory = api.memory

    def teach(self, files):
        self._memory.teach(NEW, _source(files))

    def find(self, files):
        for _ in self._memory.watch(_source(files)):
            pass

    def correct(self, photo):
        self._memory.correct(photo, box=middle(photo), is_=NEW)

    def discover(self, files):
        self._memory.discover(_source(files))

    def review(self, files):
        next(iter(self._memory.questions(_source(files))), None)

    def import_(self, labels):
        self._memory.import_labels(labels)

    def export(self, folder):
        self._memory.export(folder)

    def forget(self, name):
        self._memory.forget(name)


def _source(files):
    return files if files[1:] else files[0]


class Http:
    def __init__(self, api, page):
        self._api = api

    def teach(self, files):
        draft = self._job("drafts", self._sent(files))
        self._job(f"drafts/{draft}/save", {"name": NEW})

    def find(self, files):
        if showtell.source_kind(_source(files)) == "picture":
            self._api.post("find", content=files[0].read_bytes()).raise_for_status()
        else:
            self._job("searches", self._sent(files))

    def correct(self, photo):
        remark = {"upload": self._api.upload(photo.read_bytes()), "box": middle(photo), "is": NEW}
        self._api.post("corrections", json=remark).raise_for_status()

    def discover(self, files):
        self._job("discoveries", self._sent(files))

    def review(self, files):
        review = f"reviews/{self._api.post('reviews', json={}).json()['id']}"
        self._job(f"{review}/footage", self._sent(files))
        self._api.post(f"{review}/questions", json={}).raise_for_status()

    def forget(self, name):
        self._api.delete("object", params={"name": name}).raise_for_status()

    def _sent(self, files):
        return {"uploads": [self._api.upload(file.read_bytes(), file.name) for file in files]}

    def _job(self, path, asked):
        report = self._api.finish(self._api.post(path, json=asked))
        if report["state"] != "done":
            raise SystemExit(report["detail"])
        return report["id"]


class WebPage:
    def __init__(self, api, page):
        self._page = page
        page.goto(api.link)
        self._shows("#objects-count", "It knows")

    def teach(self, files):
        self._drop(files, "Teach from it")
        self._shows("#lesson-title", "Is this it")
        self._page.locator("#name").fill(NEW)
        press(self._page, "Remember it")
        self._shows("#toast", "Learned")

    def find(self, files):
        self._drop(files, "Search it")
        self._shows("#dropped-heading", "Found|Nothing")

    def correct(self, photo):
        self._drop([photo])
        self._page.locator("#dropped .frame").hover()
        x, y, width, height = self._page.locator("#dropped .frame").bounding_box().values()
        for share, button in (0.2, self._page.mouse.down), (0.8, self._page.mouse.up):
            self._page.mouse.move(x + share * width, y + share * height)
            button()
        self._page.locator("#right-name").fill(NEW)
        press(self._page, "Save this name")
        self._shows("#toast", "That is")

    def discover(self, files):
        self._page.get_by_role("link", name="Discover").click()
        self._drop(files)
        self._shows("#discover-note", "Found|Nothing")

    def review(self, files):
        self._drop(files, "Let it ask me")
        self._page.wait_for_function("() => document.getElementById('review').ariaBusy == 'false'")

    def forget(self, name):
        self._page.get_by_role("link", name="Objects").click()
        self._page.locator("#gallery").get_by_text(name, exact=True).click()
        press(self._page, "Forget it")
        press(self._page, "Forget")
        self._shows("#toast", "Forgot")

    def _drop(self, files, button=None):
        self._page.locator("#file").set_input_files(files)
        if button:
            press(self._page, button)

    def _shows(self, where, words):
        """Checked at every frame: Playwright's own waits look only twice a second."""
        shows = "([where, words]) => document.querySelector(where).textContent.match(words)"
        self._page.wait_for_function(shows, arg=[where, words])


INTERFACES = {"Command line": CommandLine, "Library": Library, "HTTP": Http, "Page": WebPage}
