import re

from tests.docs.pages import PAGES, ROOT, for_each, prose


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    for target in re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / (path or page.name)).resolve(), anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@for_each(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_readme_links_every_page():
    readme = ROOT / "README.md"
    assert {page.resolve() for page in PAGES if page != readme} <= dict(links(readme)).keys()


@for_each([page for page in PAGES if page.name != "CHANGELOG.md"])
def test_every_source_file_and_folder_that_is_named_exists(page):
    """It may be named by its path's last parts, as in a sentence that has given its folder."""
    roots = [ROOT / name for name in ("src", "tests", "testbed", "benchmarks", "scripts")]
    paths = [f"/{path.relative_to(ROOT).as_posix()}" for root in roots for path in root.rglob("*")]
    tops = "|".join(path.name for path in (*roots, *(ROOT / "src/showtell").iterdir()))
    named = re.findall(rf"`([\w/]+\.py|(?:{tops})/[\w/]+(?:\.\w+)?)`", prose(page))
    tails = [f"/{name.rstrip('/')}" for name in named]
    assert not [tail for tail in tails if not any(path.endswith(tail) for path in paths)]
