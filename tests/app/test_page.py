"""The page in headless Chromium."""

import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import CLEAN, FORMS, PYRAMIDAL, VEN, require, zipped
from servers import Server

HOSTILE = "=1+<img src=x onerror=alert(1)>"
PIXELS = """(colour) => {
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let n = 0;
  for (let i = 0; i < data.length; i += 4)
    n += colour.every((c, k) => Math.abs(data[i + k] - c) < 8);
  return n;
}"""
APICAL, MARK = [0, 0x72, 0xB2, 255], [0xD5, 0x5E, 0, 255]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails on any console error, script error, or request to another host."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    local = ("http://127.0.0.1:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    assert page.locator("#alert").is_hidden(), page.locator("#alert").inner_text()
    page.close()
    assert faults == []


def upload(page, *files):
    page.set_input_files(
        "#files", [{"name": n, "mimeType": "text/plain", "buffer": data} for n, data in files]
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return Path(download.value.path())


def wait_for_pixels(page, colour):
    for _ in range(100):
        if page.locator("canvas").count() and page.evaluate(PIXELS, colour) > 30:
            return
        page.wait_for_timeout(100)
    pytest.fail(f"nothing is drawn in {colour}")


def test_one_cell_from_upload_to_figures(page, server):
    page.goto(server.url)
    upload(page, ("cell.swc", VEN))
    expect(page.locator(".verdict")).to_contain_text("meets the classical criteria")
    page.reload()
    wait_for_pixels(page, APICAL)
    before = page.locator("canvas").screenshot()
    page.locator("canvas").press("ArrowLeft")
    page.locator("canvas").blur()
    assert page.locator("canvas").screenshot() != before
    assert page.locator("img.drawing").evaluate("image => image.naturalWidth") > 1000
    expect(page.get_by_role("button", name="other", exact=True)).to_be_visible()
    page.get_by_label("Grad-CAM opacity").fill("0.25")
    expect(page.locator("img.heat").first).to_have_css("opacity", "0.25")
    for heading in (
        "Each model's vote",
        "What moved the tree models",
        "Against the reference cells",
        "Sholl profile",
    ):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert downloaded(page, "Figure (PNG)").read_bytes().startswith(b"\x89PNG")
    assert "µm</text>" in downloaded(page, "Figure (SVG)").read_text()
    assert (
        "were checked and classified with venmorph" in downloaded(page, "Report (HTML)").read_text()
    )
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_flag_marks_its_nodes_and_can_be_repaired(page, server):
    page.goto(server.url)
    press(page, "A tracing with Z-drift")
    wait_for_pixels(page, APICAL)
    assert page.evaluate(PIXELS, MARK) == 0
    page.get_by_role("button", name="z drift").click()
    wait_for_pixels(page, MARK)
    press(page, "Repair a copy")
    expect(page.get_by_role("row", name="Warnings")).to_have_text("Warningsz driftnone")
    assert "# z_drift at the input's" in downloaded(page, "Repaired file (SWC)").read_text()
    press(page, "Score it as a new job")
    expect(page.get_by_text("This file was repaired: z_drift (1).")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("cycle.swc", "Line 10: The parent links form a cycle"),
        ("no_soma.swc", "Undetermined. The file has no soma"),
        ("soma_only.swc", "no dendrites"),
    ],
)
def test_files_without_a_verdict_say_why(page, server, name, phrase):
    page.goto(server.url)
    upload(page, (name, (FORMS / name).read_bytes()))
    expect(page.locator(".verdict")).to_contain_text(phrase)


def test_a_folder_is_sorted_filtered_stepped_through_and_compared(page, server, tmp_path):
    files = {
        "a.swc": VEN,
        "b.swc": PYRAMIDAL,
        "c.swc": (FORMS / "z_jump.swc").read_bytes(),
        "d.swc": b"",
        "notes.txt": b"",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    page.goto(server.url)
    page.set_input_files("#folder", tmp_path)
    expect(page.locator(".progress")).to_contain_text("3 of 4 scored · 1 refused")
    names = page.locator(".cells-body a")
    expect(page.locator('[aria-rowindex="2"] a')).to_contain_text("c.swc")
    expect(page.locator(".cells-body img[src]")).to_have_count(3)
    page.get_by_label("Show").select_option("label:pyramidal")
    expect(names).to_have_text([f"{tmp_path.name}/b.swc"])
    page.get_by_label("Show").select_option("all")
    press(page, "File")
    for key, name in (("j", None), ("j", None), ("Enter", "b.swc"), ("j", "c.swc"), ("k", "b.swc")):
        page.keyboard.press(key)
        if name:
            expect(page.locator(".verdict h1")).to_contain_text(name)
    page.keyboard.press("u")
    page.get_by_role("link", name="Compare groups").click()
    sheet = b"file,donor,group\na,1,case\nb,2,case\nc,3,control"
    page.set_input_files("#sheet", {"name": "sheet.csv", "mimeType": "text/csv", "buffer": sheet})
    expect(page.get_by_role("row", name="Share of VENs").first).to_contain_text("0.5 (")


def test_a_blind_review_with_a_key_survives_a_restart_and_exports_as_text(page, tmp_path):
    with Server(tmp_path, api_key="a-long-secret") as server:
        page.goto(server.url)
        page.get_by_label("Key", exact=True).fill("a-long-secret")
        page.keyboard.press("Enter")
        page.get_by_label("Blind mode").check()
        page.get_by_label("Rater").fill("first")
        page.keyboard.press("Tab")
        upload(page, (f"{HOSTILE}.swc", VEN))
        expect(page.get_by_role("heading", name="What is this cell?")).to_be_visible()
        assert "onerror" not in page.content() and "score" not in page.content()
        page.get_by_label("Note").fill(HOSTILE)
        press(page, "pyramidal")
        expect(page.locator(".verdict h1")).to_have_text(f"{HOSTILE}.swc")
        expect(page.locator(".sholl")).to_be_visible()

        server.kill()
        server.start()
        page.reload()
        expect(page.locator(".reviews")).to_have_text(f"pyramidal by first, blind{HOSTILE}")
        expect(page.locator(".verdict > .badge")).to_have_text("von Economo")
        page.get_by_label("Blind mode").uncheck()
        page.get_by_role("link", name="Table").click()
        assert f"\n'{HOSTILE}.swc,von_economo" in downloaded(page, "Results (CSV)").read_text()
        with zipfile.ZipFile(downloaded(page, "Labelled folder (zip)")) as archive:
            assert (
                f"pyramidal,'{HOSTILE}.swc,von_economo,first,'{HOSTILE}"
                in archive.read("labels.csv").decode()
            )
        expect(page.locator(".cells-body img[src]")).to_have_count(1)


def test_raters_see_their_kappa(page, server):
    job = server.submit(("a.swc", CLEAN), ("b.swc", CLEAN))
    server.results(job)
    for rater in ("first", "second"):
        for number, label in enumerate(("pyramidal", "von_economo")):
            server.http.post(f"{job}/cells/{number}/reviews", json={"rater": rater, "label": label})
    page.goto(f"{server.url}/#{job}")
    expect(page.get_by_role("row", name="first and second")).to_contain_text("1.00")


def test_ten_thousand_rows_draw_only_those_in_sight(page, tmp_path):
    with Server(tmp_path, run_worker=False) as server:
        job = server.submit(("all.zip", zipped((f"{i}.swc", b"") for i in range(10_000))))
        server.http.post(f"{job}/cancel")
        page.goto(f"{server.url}/#{job}")
        expect(page.locator(".cells")).to_have_attribute("aria-rowcount", "10001")
        page.keyboard.press("j")
        page.keyboard.press("End")
        expect(page.get_by_role("link", name="9999.swc")).to_be_focused()
        assert page.locator(".cells-row").count() < 40
