"""Review and blind rating in the browser."""

import re

from playwright.sync_api import expect

from browsing import drop, named, own_browser, press, sign
from helpers import CLEAN, PYRAMIDAL, VEN


def start(page, address, name):
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    press(page, "Start")
    page.locator(".places").wait_for()


def rate(page, keys):
    for place, key in enumerate(keys, start=1):
        page.get_by_role("link", name="Next unrated").click()
        expect(page.locator("h1")).to_have_text(f"Cell {place}")
        page.keyboard.press(key)
        expect(page.locator("nav")).to_contain_text(f"has rated {place} of")


def test_two_blind_raters_and_a_kappa_worked_by_hand(page, browser, server):
    job = server.submit(*((f"secret{i}.swc", (VEN, PYRAMIDAL)[i % 2]) for i in range(6)))
    results = server.results(job)
    address = f"{server.url}/#/blind/{server.http.get(job).json()['blind_id']}"
    with own_browser(browser) as ann, own_browser(browser) as bo:
        answers = []
        ann.on("response", lambda answer: "/static/" in answer.url or answers.append(answer))
        start(ann, address, "Ann")
        rate(ann, "111222")
        sent = " ".join(answer.url + answer.text() for answer in answers)
        for secret in ("secret", job.rpartition("/")[2], "p_von_economo", results[0]["summary"]):
            assert secret not in sent
        start(bo, address, "Bo")
        rate(bo, "111221")
        assert "Ann" not in bo.content()
        press(bo, "Reveal")
        expect(bo.locator(".verdict")).to_contain_text(re.compile("secret.*by Ann, blind"))
        bo.keyboard.press("2")
        expect(bo.get_by_text("Saved as Bo.")).to_be_visible()

    # They agreed on 5 of 6, and by chance on (3 × 4 + 3 × 2) / 36. Wilson gives 0.436 to 0.970.
    page.goto(f"{server.url}/#{job}")
    for answers, kappa in (("Blind", "0.67 (-0.13 to 0.94)"), ("Final", "1.00 (0.22 to 1.00)")):
        section = page.get_by_label(f"{answers} answers")
        expect(section.get_by_role("row", name="Ann and Bo")).to_contain_text(kappa)
        assert f"Ann and Bo {kappa}" in server.http.get(f"{job}/report.html").text


def test_a_note_is_never_lost_and_the_last_click_wins(page, server):
    job = server.submit(("a.swc", CLEAN), ("b.swc", CLEAN))
    server.results(job)

    def stored():
        reviews = server.http.get(f"{job}/reviews").json()["reviews"]
        return [(review["rater"], review["label"], review["note"]) for review in reviews]

    page.goto(f"{server.url}/#{job}/cells/0")
    (note := page.get_by_label("Note")).fill("thick stem")
    press(page, "undetermined")
    expect(page.locator("#alert")).to_contain_text("Type your name")
    sign(page, "Ann")
    for step, name in (("Next (j)", "b.swc"), ("Previous", "a.swc")):
        page.get_by_role("link", name=step).click()
        expect(page.locator("h1")).to_have_text(name)
    expect(note).to_have_value("thick stem")
    named(page, "undetermined").dblclick()
    press(page, "modified pyramidal")
    expect(named(page, "modified pyramidal")).to_have_attribute("aria-pressed", "true")
    assert stored() == [
        ("Ann", label, "thick stem") for label in ("undetermined", "modified_pyramidal")
    ]

    note.fill("and a brush")
    drop(page, "other.swc", CLEAN)
    page.get_by_role("link", name="Open it").click()
    expect(page.locator("h1")).to_have_text("other.swc")
    assert stored()[-1] == ("Ann", "modified_pyramidal", "and a brush")


def test_one_name_in_every_tab_ties_and_withdrawal(page, server):
    job = server.submit(("a.swc", PYRAMIDAL))
    server.results(job)
    server.http.post(f"{job}/cells/0/reviews", json={"rater": "Bo", "label": "other"})
    server.http.post(f"{job}/cells/0/reviews", json={"rater": "Ann", "label": "pyramidal"})
    second = page.context.new_page()
    second.goto(f"{server.url}/#{job}/cells/0")
    page.goto(f"{server.url}/#{job}")
    page.get_by_label("Show").select_option("review")
    expect(page.locator(".cells-body")).to_contain_text("tieBo: otherAnn: pyramidal")
    sign(page, "ANN")
    expect(second.get_by_label("Rater", exact=True)).to_have_value("ANN")
    press(second, "Withdraw")
    expect(second.locator(".reviews")).to_have_text("other by Bo")
    page.reload()
    page.get_by_label("Show").select_option("overruled")
    expect(page.locator(".cells-body")).to_contain_text("overruledBo: other")
