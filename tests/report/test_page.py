import shutil
from xml.etree import ElementTree

import pytest

import snugfit
from snugfit import report
from tests.support.signatures import dense
from tests.support.tflite_builder import Network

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


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    """Six heads on one trunk, joined by views, with too little fast memory for the trunk."""
    net = Network(0)
    x = net.conv(net.input((1, 16, 16, 4), name="image"), 2, name="stem")
    trunk = net.conv(x, 16, name="stem_wide")
    heads = [net.conv(trunk, 1, (1, 1), name="head0")]
    heads += [net.conv(trunk, 1, (1, 1), name=f"head{n}", like=heads[0]) for n in range(1, 6)]
    net.concatenate([net.reshape(head, (1, 256)) for head in heads], name="boxes")
    path = net.save(tmp_path_factory.mktemp("report") / "detector.tflite")
    without = ["streaming", "overlap", "tiles", "recompute"]
    return snugfit.plan(path, pools={"sram": "3K", "psram": None}, without=without).to_html()


def search(page, text):
    page.fill("#search", text)
    return page.locator("#buffers td.name button").all_text_contents()


def jump(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")
    page.evaluate("new Promise(requestAnimationFrame)")


def bare_list(buffers, size, capacity=None):
    pool = {"name": "ram", "kind": "workspace", "size": size, "capacity": capacity}
    placed = [buffer | {"pool": "ram", "scope": "global"} for buffer in buffers]
    document = {"lower_bound": size, "pools": [pool | {"lower_bound": size}], "buffers": placed}
    return report.to_html(document, "list")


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

    page.mouse.click(x, y)
    assert markup in pool.locator(".details").text_content()
    assert page.locator("img").count() == 0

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


def test_search_finds_views_and_pools_and_puts_an_exact_name_first(show, detector):
    page = show(detector)
    joined = search(page, "CONCATENATION")
    assert (joined[0], len(joined)) == ("boxes", 7)
    assert "head3" in search(page, "reshape")
    assert search(page, "stem")[:2] == ["stem", "stem_wide"]
    assert "stem_wide" in search(page, "psram")
    assert search(page, "spilled") == search(page, "psram")
    fast = search(page, "sram")
    assert fast
    assert "stem_wide" not in fast


def test_inputs_and_outputs_go_by_their_signatures_names(show, tmp_path, markup):
    path = dense(tmp_path / "m.tflite", [markup], {"scores": 0, "logits": 0})
    page = show(snugfit.plan(path).to_html())
    assert search(page, "onerror") == [markup]
    jump(page, "logits")
    expect(page.locator(".details:visible h3")).to_have_text("scores")
    expect(page.locator(".details:visible")).to_contain_text("logits")


def test_the_side_panel_keeps_the_chosen_buffers_pool_and_all_its_users(show, detector):
    page = show(detector)
    jump(page, "stem_wide")
    details = page.locator(".details:visible")
    expect(details).to_contain_text("psram, spilled from sram")
    users = details.locator(".users .name")
    assert sorted(users.all_text_contents()) == [f"CONV_2D #{n}" for n in range(1, 8)]
    users.first.click()
    expect(page.locator("aside:has(.details:visible) .live")).to_contain_text("CONV_2D #1 on cpu")
    jump(page, "boxes")
    expect(users).to_have_text(["CONCATENATION #14"])
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(details).to_have_count(0)
    expect(page.locator("#search")).to_be_empty()


@pytest.mark.parametrize(
    ("width", "height"), [(1280, 600), pytest.param(400, 700, marks=pytest.mark.slow)]
)
def test_a_jump_brings_the_buffer_and_its_details_into_sight(show, detector, width, height):
    page = show(detector)
    page.set_viewport_size({"width": width, "height": height})
    for name in ("stem_wide", "head0:filters", "boxes", "stem_wide", "image"):
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        jump(page, name)
        section = page.locator(".pool:has(.details:visible)")
        expect(section.locator(".details h3")).to_be_in_viewport(ratio=1)
        box = section.locator(".chosen").bounding_box()
        for y in (box["y"] + 2, box["y"] + box["height"] - 2):
            on_top = "([x, y]) => Boolean(document.elementFromPoint(x, y)?.closest('.map'))"
            assert page.evaluate(on_top, [box["x"] + box["width"] / 2, y])


def test_keys_reach_the_map_in_sight_without_a_click(show, detector):
    page = show(detector)
    fast, slow = (page.locator("[data-action=fit]").nth(n) for n in (0, 1))
    page.keyboard.press("+")
    expect(fast).to_be_enabled()
    ticks = page.locator(".pool").first.locator(".time")
    before = ticks.all_text_contents()
    page.keyboard.press("ArrowRight")
    expect(ticks).not_to_have_text(before)
    page.keyboard.press("0")
    expect(fast).to_be_disabled()
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => scrollY > 0")

    page.locator(".map").nth(1).hover()
    page.keyboard.press("+")
    expect(slow).to_be_enabled()
    expect(fast).to_be_disabled()
    page.keyboard.press("/")
    page.keyboard.type("-0")
    expect(page.locator("#search")).to_have_value("-0")
    expect(slow).to_be_enabled()


def test_a_saved_picture_has_the_name_and_its_own_legend(show, detector):
    page = show(detector)
    texts = []
    for pool in page.locator(".pool").all()[:2]:
        with page.expect_download() as download:
            pool.get_by_text("Save SVG").click()
        root = ElementTree.parse(download.value.path()).getroot()
        texts.append({each.text for each in root.findall(".//{*}text")})
    assert download.value.suggested_filename == "detector-psram.svg"
    assert {"detector: psram", "tensor", "spilled"} <= texts[1]
    assert root.find(".//{*}path[@class='spilled']") is not None
    assert "detector: sram" in texts[0]
    assert not {"spilled", "constant"} & texts[0]


def test_ticks_differ_when_zoomed_in(show):
    buffers = [
        {"id": name, "offset": offset, "size": size, "lifetime": [{"start": 0, "end": 1}]}
        for name, offset, size in (("low", 0, 1400 << 10), ("high", 1400 << 10, 12 << 10))
    ]
    page = show(bare_list(buffers, 1412 << 10))
    jump(page, "high")
    expect(page.locator("[data-action=fit]")).to_be_enabled()
    ticks = page.locator(".address").all_text_contents()
    assert len(set(ticks)) == len(ticks) > 4


def test_twenty_thousand_buffers_can_be_listed_and_searched(show):
    buffers = [
        {"id": f"b{n}.", "offset": n % 100 * 64, "size": 64}
        | {"lifetime": [{"start": 2**62 + n, "end": 2**62 + n + 100}]}
        for n in range(20_000)
    ]
    page = show(bare_list(buffers, 6400, 8192))
    assert page.locator(".map *").count() < 1000

    # Each click costs the same: it adds one page, and leaves the rows above it alone.
    rows = page.locator("#buffers tbody tr")
    first = rows.first.element_handle()
    for count in (400, 600, 800):
        page.click("#more")
        expect(rows).to_have_count(count)
    assert first.evaluate("row => row.isConnected")
    expect(rows.last).to_contain_text("b799.")

    jump(page, "b12345.")
    expect(page.locator("#more")).to_be_hidden()
    expect(page.locator(".map .label").first).to_have_text("b12345.")
    box = page.locator(".matching .shape").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#tooltip")).to_contain_text(f"[{2**62 + 12345}, {2**62 + 12445})")
