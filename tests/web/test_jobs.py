"""Jobs are the server's: the page finds them again, and says of them only what it knows."""

import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from showtell import CancelledError, Discovered, Thing
from testbed.chromium import press
from testbed.colours import GREEN, RED, picture
from testbed.memories import save, shot
from testbed.web import jpeg, serving, until
from tests.web.gestures import drop, lessons, manage, says, searched, teach_as

pytestmark = pytest.mark.slow


@pytest.fixture
def network(browser):
    """Cuts every tab off, once the page has noticed, or connects them again."""

    def switch(page, is_up):
        browser.set_offline(not is_up)
        expect(page.locator("#offline")).to_be_visible(visible=not is_up)

    yield switch
    browser.set_offline(False)


@pytest.fixture
def discovery(quick, path, monkeypatch):
    """One that thinks until it is cancelled, or until this is set and it saves a thing."""
    go = threading.Event()

    def discover(source, cancel, progress):
        progress("Thinking", 1, 2)
        until(lambda: go.is_set() or cancel())
        if cancel():
            raise CancelledError
        save(path, [shot("thing-1", GREEN)], named=False)
        return Discovered("clip", [Thing("thing-1", True, 1, 1)], 1, [], None)

    monkeypatch.setattr(quick.memory, "discover", discover)
    return go


def lose_first_answer(page, method, pattern):
    """The server acts on the request, but the page hears nothing. Gives the requests so far."""
    requests = []

    def handle(route):
        if route.request.method == method:
            requests.append(route.request)
            if len(requests) == 1:
                route.fetch()
                return route.abort()
        return route.fallback()

    page.route(pattern, handle)
    return requests


def test_discovery_keeps_its_cancel_through_a_network_drop_and_tells_its_real_end(
    tab, quick, discovery, network
):
    page = tab("discover")
    drop(page)
    says(page, "Thinking", "#discover-work")
    network(page, False)
    discovery.set()
    until(lambda: "thing-1" in quick.names())
    expect(page.locator("#discover-cancel")).to_be_visible()
    expect(page.locator("#discover-note")).to_be_empty()
    press(page, "Cancel")
    network(page, True)
    says(page, "Too late to cancel. Found 1 new thing.", "#discover-note")


def test_cancel_during_a_network_drop_arrives_afterwards(tab, discovery, network):
    page = tab("discover")
    drop(page)
    says(page, "Thinking", "#discover-work")
    network(page, False)
    press(page, "Cancel")
    network(page, True)
    says(page, "Cancelled. No new thing was saved.", "#discover-note")


def test_upload_and_start_of_a_discovery_outlast_a_drop_and_start_one_job(
    tab, quick, discovery, network
):
    page = tab("discover")
    starts = lose_first_answer(page, "POST", "**/api/discoveries")
    network(page, False)
    drop(page)
    says(page, "…", "#discover-work")
    network(page, True)
    says(page, "Thinking", "#discover-work")
    assert (len(starts), len(quick.get("jobs").json())) == (2, 1)


def test_every_tab_sees_a_discovery_can_cancel_it_and_hears_its_end(tab, discovery):
    first, second, third = tab("discover"), tab("discover"), tab("objects")
    drop(first)
    says(second, "Thinking", "#discover-work")
    expect(second.locator("#look-around")).to_be_hidden()
    press(third, "Stop discovering")
    for page in first, second:
        says(page, "Cancelled. No new thing was saved.", "#discover-note")
    expect(third.locator("#jobs")).to_be_hidden()
    drop(first)
    says(third, "Discovering", "#jobs")
    first.close()
    discovery.set()
    says(second, "Found 1 new thing.", "#discover-note")
    says(third, "Found 1 new thing.")
    says(tab("discover"), "Found 1 new thing.", "#discover-note")


@pytest.mark.parametrize("mishap", ["drop", "closed in a drop", "reload"])
def test_lesson_saved_out_of_touch_is_told_as_saved(tab, quick, hold, network, mishap):
    page, other, saving = tab(), tab(), hold("save", after=True)
    teach_as(page, "ball")
    says(other, "Learning", "#jobs")
    until(saving.reached.is_set)
    if mishap == "reload":
        page.reload()
    else:
        network(page, False)
    saving.go.set()
    if mishap == "closed in a drop":
        press(page.locator("#lesson"), "Close")
        says(page, "Cancelling")
    network(page, True)
    says(page, 'Learned "ball"')
    expect(page.locator("#lesson")).to_be_hidden()
    assert lessons(quick.memory) == {"mug": 1, "cap": 1, "ball": 1}


def test_change_whose_answer_is_lost_is_made_once_and_told_as_made(tab, quick):
    page = tab()
    for method, path in (
        ("POST", "drafts/*/save*"),
        ("POST", "corrections*"),
        ("DELETE", "object?*"),
    ):
        lose_first_answer(page, method, f"**/api/{path}")
    teach_as(page, "ball")
    says(page, 'Learned "ball"')
    assert lessons(quick.memory)["ball"] == 1
    page.get_by_role("link", name="Objects").click()
    press(manage(page, "ball"), "Forget it")
    press(page, "Forget")
    says(page, 'Forgot "ball"')
    searched(page).locator("#dropped .box", has_text="mug").click()
    press(page, "Yes, that's right")
    says(page, 'Got it. That is "mug"')
    assert lessons(quick.memory) == {"mug": 2, "cap": 1}


def test_page_claims_no_outcome_that_a_restarted_server_has_forgotten(browser, path, engine):
    with browser.new_page() as page:
        page.add_init_script("navigator.permissions.query = async () => ({})")
        with serving(path) as api:
            page.goto(api.link)
            expect(page.locator("#in-view-note")).to_contain_text("Things that you teach")
            page.route("**/api/status", lambda route: route.abort())
            lose_first_answer(page, "POST", "**/api/drafts/*/save*")
            teach_as(page, "ball")
            expect(page.locator("#offline")).to_be_visible()
            until(api.names)
        with serving(path, port=urlsplit(api.link).port, token=api.token):
            page.unroute("**/api/status")
            says(page, "may or may not have been done", "#lesson-note")
            press(page.locator("#lesson"), "Close")
            expect(page.locator("#toast")).not_to_contain_text("Nothing was saved")


def test_search_and_unsaved_lesson_are_seen_by_other_tabs_and_found_again_after_a_reload(
    tab, quick, hold
):
    page, other, searching = tab(), tab(), hold("watch")
    drop(page, a=jpeg(picture(RED)), b=jpeg(picture(RED, seed=1)))
    press(page, "Search it")
    says(other, "Searching", "#jobs")
    expect(page.locator("#jobs")).to_be_hidden()
    page.reload()
    expect(page.locator("#dropped-work")).to_be_visible()
    searching.go.set()
    says(page, "2 of 2 photos", "#sightings")
    press(page, "Teach from it")
    expect(page.locator("#cut-outs img")).to_have_count(2)
    page.reload()
    page.get_by_label("What is it called?").fill("ball")
    press(page, "Remember it")
    says(page, 'Learned "ball"')
    page.reload()
    expect(page.locator("#gallery li")).to_have_count(3)
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert [job["kind"] for job in quick.get("jobs").json()] == ["save"]
