"""The playground in the system's Chromium, over a scripted model."""

import json
import shlex
import shutil

import pytest
from support import ADD, function, load, save

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=document.title='hit'>"
OSLO = "Get the weather forecast for Oslo"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def visit(browser):
    errors = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:

        def open_page(url):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(url)
            return page

        yield open_page
    assert errors == []


@pytest.fixture
def page(visit, scripted, scripted_server, tmp_path):
    for city in ("Oslo", "Lima", "Lisbon"):
        scripted.says(city, ("get_weather", {"city": city}))
    (tmp_path / "taught.jsonl").touch()
    return visit(scripted_server(examples=[tmp_path / "taught.jsonl"]).url)


def say(page, text):
    page.get_by_label("Request", exact=True).fill(text)
    page.keyboard.press("Enter")
    return page.locator("#turns > li").last


def press(within, name, role="button"):
    within.get_by_role(role, name=name, exact=True).click()


def drop_prompts(page, path):
    press(page, "Batch", "tab")
    page.locator("#batch-file").set_input_files(path)


def test_trying_and_a_reload_loses_nothing(page, expect):
    expect(page.get_by_role("button", name="Will it rain in Lisbon?")).to_be_visible()
    expect(say(page, OSLO)).to_contain_text('get_weather(city="Oslo")')
    expect(page.locator("#turns .badge")).to_have_text("ok")
    page.get_by_label("Function definitions").fill("- name: ring\n  description: Ring the bell.")
    page.get_by_label("Request", exact=True).fill("half typed")
    page.reload()
    expect(page.locator("#turns")).to_contain_text('get_weather(city="Oslo")')
    expect(page.locator("#functions-status")).to_have_text("1 function")
    expect(page.get_by_label("Request", exact=True)).to_have_value("half typed")


def test_an_error_in_the_functions_points_at_its_place(page, expect):
    expect(page.locator("#functions-status")).to_have_text("5 functions")
    (editor := page.get_by_label("Function definitions")).fill('[\n{"name": "a"}\n{"name": "b"}]')
    press(page, "Show")
    assert editor.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)") == '{"name": "b"}]'


def test_why(page, expect):
    turn = say(page, "😀 " + OSLO)
    press(turn, "Why")
    expect(turn.locator("mark")).to_have_text("Oslocity")
    expect(turn.locator(".shares").first).to_contain_text("book_table")
    press(turn, "Grammar", "tab")
    expect(turn.locator("pre")).to_contain_text("root ::=")
    page.keyboard.press("ArrowRight")
    expect(turn.locator("pre")).to_contain_text("<|im_start|>user\n😀 " + OSLO)


def test_a_correction_is_saved_takes_effect_and_can_be_removed(page, expect, tmp_path):
    press(say(page, OSLO), "Correct")
    form = page.get_by_role("dialog")
    form.get_by_label("Function").select_option("book_table")
    form.get_by_label("restaurant").fill("Oslo")
    form.get_by_label("guests").fill("99")
    press(form, "Save as an example")
    expect(form.get_by_role("alert")).to_contain_text("maximum of 20")
    form.get_by_label("guests").fill("2")
    press(form, "Save as an example")
    expect(page.locator("#turns .badge")).to_have_text("corrected")
    taught = {"prompt": OSLO, "name": "book_table", "parameters": {"restaurant": "Oslo", "guests": 2}}
    assert load(tmp_path / "taught.jsonl") == [taught]
    expect(say(page, OSLO)).to_contain_text("an example is the same request")
    press(page, "Examples", "tab")
    press(page, "Remove")
    expect(page.locator("#examples")).to_contain_text("No examples yet")
    assert load(tmp_path / "taught.jsonl") == []


def test_a_batch_is_scored_sorted_corrected_and_downloaded(page, expect, tmp_path):
    cases = [
        {"prompt": OSLO.replace("Oslo", city), "name": "get_weather", "parameters": {"city": "Oslo"}}
        for city in ("Oslo", "Lima")
    ]
    drop_prompts(page, save(tmp_path / "cases.jsonl", [*cases, {"prompt": 7}]))
    expect(page.locator("#batch-score")).to_contain_text("50% of 2 wholly right")
    expect(page.get_by_role("img", name="Accuracy against coverage")).to_be_visible()
    page.locator("#batch-sort").click()
    expect(page.locator("#batch tbody tr").first).to_contain_text("failed")
    press(page.locator("#batch tr", has_text="Lima"), "Correct")
    page.get_by_role("dialog").get_by_label("Function").select_option("(no call)")
    press(page, "Save as an example")
    expect(page.locator("#batch .corrected")).to_be_visible()
    texts = []
    for kind in ("JSON", "CSV"):
        with page.expect_download() as download:
            press(page, f"Download {kind}")
        texts.append(download.value.path().read_text("utf-8-sig"))
    assert [result["name"] for result in json.loads(texts[0])] == ["get_weather", None, None]
    assert texts[1].startswith("prompt,status,confidence,name,parameters.city\n")


def test_a_batch_can_be_cancelled(page, expect, tmp_path):
    drop_prompts(page, save(tmp_path / "many.json", [f"{OSLO} {n}" for n in range(5000)]))
    expect(page.locator("#batch tbody tr").first).to_be_visible()
    press(page, "Cancel")
    expect(page.locator("#batch-status")).to_contain_text("Cancelled.")
    expect(page.get_by_role("button", name="Download CSV")).to_be_visible()


def test_taking_it_away(page, expect):
    turn, copied = say(page, text := OSLO + ", it's $HOME"), {}
    press(turn, "Copy")
    for name in ("Command", "Python", "curl"):
        press(turn, name, "tab")
        press(turn, "Copy to clipboard")
        expect(turn).to_contain_text("Copied")
        copied[name] = page.evaluate("navigator.clipboard.readText()")
    assert shlex.split(copied["Command"]) == [
        "app",
        "call",
        "-f",
        "functions.json",
        "--examples",
        "taught.jsonl",
        "--",
        text,
    ]
    assert text in compile(copied["Python"], "copied", "exec").co_consts
    _, url, *_, body = shlex.split(copied["curl"])
    assert page.request.post(url, data=body).json()["gramcall"]["function"] == "get_weather"


def test_markup_stays_text(page, expect, scripted, tmp_path):
    scripted.says("Paint", (MARKUP, {MARKUP: MARKUP}))
    definitions = [function(MARKUP, "Paint " + MARKUP, **{MARKUP: {"type": "string", "description": MARKUP}}), ADD]
    expect(page.locator("#functions-status")).to_have_text("5 functions")
    page.locator("#functions-file").set_input_files(save(tmp_path / "<b>.json", definitions))
    expect(page.locator("#functions-status")).to_have_text("2 functions")
    press(turn := say(page, f'Paint "{MARKUP}"'), "Why")
    expect(turn.locator(".said")).to_have_text(f'Paint "{MARKUP}"')
    press(turn, "Correct")
    expect(page.get_by_role("dialog").locator("small")).to_have_text(MARKUP)
    assert (page.locator("main img, dialog img").count(), page.title()) == (0, "gramcall playground")


def test_it_asks_for_the_key_and_fits_a_phone(visit, scripted_server, expect):
    page = visit(scripted_server(api_key="secret").url)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("API key").fill("secret")
    page.keyboard.press("Enter")
    press(say(page, "x" * 200), "Why")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_server_that_stops_mid_request(visit, serving, small, expect, tmp_path):
    with serving() as url:
        page = visit(url.removesuffix("/v1"))
        drop_prompts(page, save(tmp_path / "many.json", [f"{OSLO} {n}" for n in range(500)]))
        press(page, "Try", "tab")
        turn = say(page, "Move " + "this long file " * 300)
        expect(turn).to_contain_text("Deciding")
        serving.process.kill()
    expect(turn.get_by_role("alert")).to_contain_text("The server stopped answering")
    expect(turn.get_by_role("button", name="Retry")).to_be_visible()
    press(page, "Batch", "tab")
    expect(page.locator("#batch-status")).to_contain_text("The server stopped answering")
