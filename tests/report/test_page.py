import shutil
from xml.etree import ElementTree

import pytest

import snugfit
from snugfit import report

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=30_000)
pytestmark = [pytest.mark.needs_chromium, pytest.mark.xdist_group("chromium")]

FLAGS = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        arguments = [f"--disable-{flag}" for flag in FLAGS]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page as a file. It must ask for nothing else, and complain of nothing."""
    path, page = tmp_path / "report.html", browser.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(str(what)))

    def show(text):
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert requests == [path.as_uri()]
    assert complaints == []


def test_hover_search_zoom_sort_and_save(show, library, markup):
    page = show(library.files["report.html"])
    pool = page.locator(".pool").first
    expect(pool.locator("aside")).to_contain_text("Live at the peak")
    box = pool.locator(".map .shape.input").bounding_box()
    x, y = box["x"] + 3, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    expect(page.locator("#tooltip")).to_contain_text("4,608 bytes")
    assert markup in page.locator("#tooltip").text_content()
    assert page.locator("img").count() == 0

    whole = pool.locator(".address").all_text_contents()
    page.mouse.down()
    page.mouse.move(x + 100, y + 30)
    page.mouse.up()
    expect(pool.locator("[data-action=fit]")).to_be_enabled()
    assert pool.locator(".address").all_text_contents() != whole
    pool.locator("[data-action=fit]").click()
    expect(pool.locator(".address")).to_have_text(whole)

    with page.expect_download() as download:
        pool.get_by_text("Save SVG").click()
    assert "lower bound" in ElementTree.parse(download.value.path()).getroot().itertext()

    page.get_by_role("button", name="Bytes", exact=True).click()
    cells = page.locator("#buffers td:nth-last-child(2)").all_text_contents()
    sizes = [int(cell.replace(",", "")) for cell in cells]
    assert sizes == sorted(sizes, reverse=True)

    page.fill("#search", "ONERROR")
    expect(page.locator("#buffers tbody tr")).to_have_count(1)
    expect(pool.locator(".matching .shape")).to_have_class(["shape input"])


def test_search_finds_every_buffer_of_an_operator(show, model):
    page = show(snugfit.plan(model, optimize="none").to_html())
    page.fill("#search", "DEPTHWISE_CONV_2D #1")
    assert "features" in page.locator("#buffers td.name").all_text_contents()


def test_ticks_differ_when_zoomed_in(show):
    buffers = [
        {"id": name, "pool": "ram", "offset": offset, "size": size, "scope": "global"}
        | {"lifetime": [{"start": 0, "end": 1}]}
        for name, offset, size in (("low", 0, 1400 << 10), ("high", 1400 << 10, 12 << 10))
    ]
    size = 1412 << 10
    pool = {"name": "ram", "kind": "workspace", "size": size, "capacity": None, "lower_bound": size}
    page = show(report.to_html({"lower_bound": size, "pools": [pool], "buffers": buffers}, "list"))
    page.fill("#search", "high")
    page.press("#search", "Enter")
    expect(page.locator("[data-action=fit]")).to_be_enabled()
    ticks = page.locator(".address").all_text_contents()
    assert len(set(ticks)) == len(ticks) > 4


def test_one_of_twenty_thousand_buffers_can_be_found(show):
    buffers = [
        {"id": f"b{n}.", "pool": "ram", "offset": n % 100 * 64, "size": 64, "scope": "global"}
        | {"lifetime": [{"start": 2**62 + n, "end": 2**62 + n + 100}]}
        for n in range(20_000)
    ]
    pool = {"name": "ram", "kind": "workspace", "size": 6400, "capacity": 8192, "lower_bound": 6400}
    page = show(report.to_html({"lower_bound": 6400, "pools": [pool], "buffers": buffers}, "list"))
    assert page.locator(".map *").count() < 1000
    page.fill("#search", "b12345.")
    page.press("#search", "Enter")
    expect(page.locator(".map .label").first).to_have_text("b12345.")
    box = page.locator(".matching .shape").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#tooltip")).to_contain_text(f"[{2**62 + 12345}, {2**62 + 12445})")
