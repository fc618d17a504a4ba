"""The playground in the system's Chromium, over a scripted model."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date, timedelta

import pytest
from support import ADD, ROOT, WEATHER, function, load, save

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=document.title='hit'>"
OSLO, LIMA = (f"Get the weather forecast for {city}" for city in ("Oslo", "Lima"))
PASTED = "- name: get_weather\n  description: Get the weather forecast for a city.\n  parameters:\n    city: string"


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

    expect.set_options(timeout=15_000)
    return expect


@pytest.fixture
def visit(browser):
    errors = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(15_000)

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
    page = visit(scripted_server(examples=[tmp_path / "taught.jsonl"]).url)
    page.get_by_label("Request", exact=True).wait_for()
    return page


def new_turn(page, action):
    turn = page.locator("#turns > li").nth(page.locator("#turns > li").count())
    action()
    turn.locator(".badge").wait_for()
    return turn


def say(page, text, follow_up=False):
    if follow_up:
        page.get_by_label("Follow-up").check()
    page.get_by_label("Request", exact=True).fill(text)
    return new_turn(page, lambda: page.keyboard.press("Enter"))


def correct(page, within, name, **values):
    press(within, "Correct")
    form = page.get_by_role("dialog")
    form.get_by_label("Function").select_option(name)
    for parameter, value in values.items():
        form.get_by_label(parameter).fill(value)
    press(form, "Save as an example")
    within.locator(".badge.corrected").wait_for()


def paste(page, text):
    with page.expect_response("**/playground/functions"):
        page.get_by_label("Function definitions").fill(text)


def set_options(page, **values):
    page.get_by_text("Context and options").click()
    for name, value in values.items():
        page.locator(f"#{name}").check() if value is True else page.locator(f"#{name}").fill(value)


def downloaded(page, kind):
    with page.expect_download() as download:
        press(page, f"Download {kind}")
    return download.value.path().read_text("utf-8-sig")


def weather(prompt, city):
    return {"prompt": prompt, "name": "get_weather", "parameters": {"city": city}}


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


def test_why(page, expect):
    turn = say(page, "😀 " + OSLO)
    press(turn, "Why")
    expect(turn.locator("mark")).to_have_text("Oslocity")
    expect(turn).to_contain_text("“Oslo”, in the request")
    expect(turn.locator(".shares").first).to_contain_text("get_weather")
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
    expect(page.locator("#turns .badge").first).to_have_text("ok")


def test_a_batch_is_scored_sorted_corrected_and_downloaded(page, expect, tmp_path):
    cases = [weather(OSLO, "Oslo"), weather(LIMA, "Oslo")]
    drop_prompts(page, save(tmp_path / "cases.jsonl", [*cases, {"prompt": 7}]))
    expect(page.locator("#batch-score")).to_contain_text("50% of 2 wholly right")
    expect(page.get_by_role("img", name="Accuracy against coverage")).to_be_visible()
    expect(page.locator("#batch tr", has=page.locator(".expected"))).to_contain_text(
        'Expected:get_weather(city="Oslo")'
    )
    page.locator("#batch-sort").click()
    expect(page.locator("#batch tbody tr").first).to_contain_text("failed")
    press(page.locator("#batch tr", has_text="Lima"), "Correct")
    page.get_by_role("dialog").get_by_label("Function").select_option("(no call)")
    press(page, "Save as an example")
    expect(page.locator("#batch .corrected")).to_be_visible()
    texts = [downloaded(page, kind) for kind in ("JSON", "CSV")]
    assert [result["name"] for result in json.loads(texts[0])] == ["get_weather", None, None]
    assert texts[1].startswith("prompt,status,confidence,name,question,missing,runners_up,parameters.city\n")


def test_markup_stays_text(page, expect, scripted, tmp_path):
    scripted.says("Paint", (MARKUP, {MARKUP: MARKUP}))
    definitions = [function(MARKUP, "Paint " + MARKUP, **{MARKUP: {"type": "string", "description": MARKUP}}), ADD]
    expect(page.locator("#functions-status")).to_have_text("5 functions")
    page.locator("#functions-file").set_input_files(save(tmp_path / "<b>.json", definitions))
    expect(page.locator("#functions-status")).to_have_text("2 functions")
    press(turn := say(page, f'Paint "{MARKUP}"'), "Why")
    expect(turn.locator(".said")).to_have_text(f'Paint "{MARKUP}"')
    press(turn, "Correct")
    page.get_by_role("dialog").get_by_label("Function").select_option(MARKUP)
    expect(page.get_by_role("dialog").locator("small")).to_have_text(MARKUP)
    assert (page.locator("main img, dialog img").count(), page.title()) == (0, "gramcall playground")


def test_pasted_definitions_outlast_a_second_tab_and_open(page, visit, expect, tmp_path):
    other = visit(page.url)
    expect(other.locator("#functions-status")).to_have_text("5 functions")
    paste(page, PASTED)
    press(other, "Batch", "tab")
    page.reload()
    for tab in (page, other):
        expect(tab.get_by_label("Function definitions")).to_have_value(PASTED)
    expect(page.locator("#functions-status")).to_have_text("1 function")
    page.locator("#functions-file").set_input_files(save(tmp_path / "f.json", [ADD, WEATHER]))
    expect(page.locator("#functions-status")).to_have_text("2 functions")
    press(page, "Bring back")
    expect(page.get_by_label("Function definitions")).to_have_value(PASTED)


def test_pasted_definitions_outlast_a_restart_on_other_ones(page, expect):
    paste(page, PASTED)
    start = page.request.get(page.url + "playground/start").json()
    start["functions"] = {"name": "other.json", "text": json.dumps([ADD, WEATHER])}
    page.route("**/playground/start", lambda route: route.fulfill(json=start))
    for _ in range(2):
        page.reload()
        expect(page.locator("#functions-status")).to_have_text("2 functions")
    press(page, "Bring back")
    expect(page.get_by_label("Function definitions")).to_have_value(PASTED)


def test_work_stored_in_the_first_format_opens(page, expect):
    result, details = weather(OSLO, "Oslo"), {"index": 0, "status": "ok", "confidence": 0.9}
    old = {
        "functions": {"name": "functions.yaml", "text": PASTED},
        "opening": page.get_by_label("Function definitions").input_value(),
        "turns": [{"asked": {"prompt": OSLO, "history": []}, "result": result, "details": details, "why": {}}],
        "batch": {"name": "a.txt", "total": 1, "rows": [{"result": result, "details": details, "setting": {}}]},
    }
    page.evaluate("old => localStorage.setItem('gramcall-playground-1', old)", json.dumps(old))
    for _ in range(2):
        page.reload()
        expect(page.get_by_label("Function definitions")).to_have_value(PASTED)
        expect(page.locator("#turns")).to_contain_text('get_weather(city="Oslo")')
    press(page, "Batch", "tab")
    assert json.loads(downloaded(page, "JSON")) == [result]


def test_a_batch_outlasts_a_second_tab_and_a_refused_file(page, visit, expect, tmp_path):
    drop_prompts(page, save(tmp_path / "p.json", [OSLO, LIMA]))
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    other = visit(page.url)
    expect(other.locator("#batch tbody tr")).to_have_count(2)
    correct(page, page.locator("#batch tbody tr").first, "get_weather", city="Bergen")
    correct(other, other.locator("#batch tbody tr").last, "get_weather", city="Cusco")
    (tmp_path / "refused.csv").write_text("a,b\n1,2\n")
    drop_prompts(page, tmp_path / "refused.csv")
    expect(page.locator("#batch-status")).to_contain_text("no column is called 'prompt'")
    page.reload()
    expect(page.locator("#batch .corrected")).to_have_count(2)
    assert json.loads(downloaded(page, "JSON")) == [weather(OSLO, "Bergen"), weather(LIMA, "Cusco")]


def test_a_double_click_acts_once_and_a_removal_can_be_undone(page, expect, tmp_path):
    for prompt in (OSLO, LIMA):
        press(turn := say(page, prompt), "Correct")
        page.get_by_role("button", name="Save as an example").dblclick()
        expect(turn.locator(".badge")).to_have_text("corrected")
    assert load(tmp_path / "taught.jsonl") == [weather(OSLO, "Oslo"), weather(LIMA, "Lima")]
    press(page, "Examples", "tab")
    page.get_by_role("button", name="Remove").first.dblclick(delay=150)
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert load(tmp_path / "taught.jsonl") == [weather(LIMA, "Lima")]
    expect(page.locator("#turns .corrected")).to_have_count(1)
    press(page, "Undo")
    expect(page.locator("#turns .corrected")).to_have_count(2)
    assert load(tmp_path / "taught.jsonl") == [weather(LIMA, "Lima"), weather(OSLO, "Oslo")]


def test_a_correction_keeps_every_call(page, expect, tmp_path):
    set_options(page, multi=True)
    press(turn := say(page, OSLO), "Correct")
    press(form := page.get_by_role("dialog"), "Add a call")
    form.get_by_label("Function").last.select_option("get_weather")
    form.get_by_label("city").last.fill("Lima")
    press(form, "Save as an example")
    expect(turn.locator(".call")).to_have_count(2)
    again = new_turn(page, lambda: press(turn, "Ask again"))
    press(again, "Correct")
    form.get_by_label("city").last.fill("Cusco")
    press(form, "Save as an example")
    expect(again.locator(".call")).to_have_text(['get_weather(city="Oslo")', 'get_weather(city="Cusco")'])
    assert [call["parameters"]["city"] for call in load(tmp_path / "taught.jsonl")[-1]["calls"]] == ["Oslo", "Cusco"]


def test_earlier_turns_are_read_only_for_a_follow_up_and_it_says_so(page, expect, scripted):
    say(page, OSLO)
    scripted.prompts.clear()
    expect(say(page, "Book a table for 4")).not_to_contain_text("Oslo")
    assert scripted.prompts and not any("Oslo" in prompt for prompt in scripted.prompts)
    press(page, "New conversation")
    say(page, LIMA)
    expect(say(page, "And Oslo?", follow_up=True)).to_contain_text(f'Read with the earlier turn "{LIMA}"')


def test_a_corrected_follow_up_keeps_its_setting_and_applies_again(page, expect, tmp_path):
    set_options(page, context="I am Ada.", now="2026-03-10T09:30")
    say(page, OSLO)
    correct(page, say(page, "And at home?", follow_up=True), "get_weather", city="Bergen")
    (taught,) = load(tmp_path / "taught.jsonl")
    assert (taught["context"], taught["now"], taught["history"][0]["content"]) == (
        "I am Ada.",
        "2026-03-10T09:30",
        OSLO,
    )
    press(page, "New conversation")
    say(page, OSLO)
    expect(say(page, "And at home?", follow_up=True)).to_contain_text('get_weather(city="Bergen")')


@pytest.fixture
def answered_question(page, scripted, expect):
    """A turn that answers a question, and has been corrected."""
    scripted.says("Casa Verde", ("book_table", {"restaurant": "Casa Verde", "guests": None}))
    expect(say(page, "Book a table at Casa Verde").locator(".badge")).to_have_text("incomplete")
    expect(page.get_by_label("Follow-up")).to_be_checked()
    correct(page, turn := say(page, "four"), "(no call)")
    return turn


def test_a_corrected_answer_to_a_question_keeps_its_history(answered_question, tmp_path):
    (taught,) = load(tmp_path / "taught.jsonl")
    assert [message["role"] for message in taught["history"]] == ["user", "assistant"]


def test_a_corrected_answer_to_a_question_applies_again(page, answered_question):
    again = new_turn(page, lambda: press(answered_question, "Ask again"))
    assert "an example is the same request" in again.inner_text()


def test_an_answer_that_depends_on_the_clock_is_saved_with_its_time(page, expect, tmp_path):
    paste(page, json.dumps([function("remind", "Set a reminder.", day="string")]))
    expect(page.locator("#functions-status")).to_have_text("1 function")
    correct(page, turn := say(page, "Remind me tomorrow"), "remind", day=(day := str(date.today() + timedelta(1))))
    assert load(tmp_path / "taught.jsonl")[0]["now"].startswith(str(date.today()))
    expect(new_turn(page, lambda: press(turn, "Ask again"))).to_contain_text(f'remind(day="{day}")an example')


@pytest.fixture
def run_copies(page, expect, tmp_path):
    """What each copy prints in an empty folder, where Python starts with the scripted model."""
    (tmp_path / "elsewhere").mkdir()
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        "import scripted\n"
        "(script := scripted.Script()).says('Oslo', ('get_weather', {'city': 'Oslo'}))\n"
        "scripted.install(script)\n"
    )
    paths = os.pathsep.join(filter(None, [str(site), str(ROOT / "tests"), os.environ.get("PYTHONPATH")]))
    there = {"cwd": tmp_path / "elsewhere", "env": os.environ | {"PYTHONPATH": paths, "no_proxy": "127.0.0.1"}}

    def run(turn):
        press(turn, "Copy")
        for name, program in {"Command": "sh", "Python": sys.executable, "curl": "sh"}.items():
            press(turn, name, "tab")
            press(turn, "Copy to clipboard")
            expect(turn).to_contain_text("Copied")
            text = page.evaluate("navigator.clipboard.readText()")
            done = subprocess.run([program, "-c", text], capture_output=True, text=True, **there)
            assert done.returncode == 0, done.stderr
            yield done.stdout

    return run


def test_copies_run_on_the_files_that_the_server_has(page, run_copies):
    correct(page, turn := say(page, OSLO + ", it's $HOME"), "get_weather", city="Bergen")
    command, python, curl = run_copies(turn)
    assert json.loads(command) == weather(OSLO + ", it's $HOME", "Bergen")
    assert python == "(Call(name='get_weather', parameters={'city': 'Bergen'}),)\n"
    assert json.loads(curl)["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] == '{"city": "Bergen"}'


def test_copies_carry_what_is_in_no_file(page, expect, run_copies):
    correct(page, say(page, "Move it"), "move_file", source="a", destination="b")
    paste(page, PASTED)
    set_options(page, context="-I am Ada.", now="2026-03-10T09:30")
    say(page, OSLO)
    correct(page, turn := say(page, "And at home?", follow_up=True), "get_weather", city="Bergen")
    assert all("Bergen" in output for output in run_copies(turn))
    press(first := page.locator("#turns > li").first, "Copy")
    expect(first).to_contain_text("as they are now, it gives")


def test_curl_has_the_examples_inside_the_definitions(page):
    paste(page, json.dumps([WEATHER | {"examples": [{"prompt": "The usual", "parameters": {"city": "Bergen"}}]}]))
    press(turn := say(page, "The usual"), "Copy")
    press(turn, "curl", "tab")
    body = turn.locator("pre").inner_text().split("\n")[1]
    assert "Bergen" in page.request.post(page.url + "v1/chat/completions", data=body).text()


def test_only_rows_with_an_expected_answer_that_was_not_taught_are_scored(page, expect, tmp_path):
    rows = [f"007,{OSLO},get_weather,Oslo", f"8,{LIMA},get_weather,Cusco", f"9,{OSLO} now,,", f"10,{LIMA} now,wether,"]
    (tmp_path / "cases.csv").write_text("\n".join(["Order ID,prompt,name,parameters.city", *rows]))
    drop_prompts(page, tmp_path / "cases.csv")
    expect(page.locator("#batch-status")).to_contain_text("4 of 4")
    expect(page.locator("#score")).to_contain_text("50% of 2 wholly right")
    expect(page.locator("#batch tr", has=page.locator(".failed"))).to_contain_text("no function is called 'wether'")
    assert [row["Order ID"] for row in json.loads(downloaded(page, "JSON"))] == ["007", "8", "9", "10"]
    assert downloaded(page, "CSV").startswith("prompt,Order ID,status")
    correct(page, page.locator("#batch tbody tr").nth(1), "get_weather", city="Cusco")
    expect(page.locator("#score")).to_contain_text("50% of 2 wholly right")
    press(page, "Run again")
    expect(page.locator("#score")).to_contain_text("100% of 1 wholly right")
    expect(page.locator("#score")).to_contain_text("1 row that an example answered")


def test_a_column_of_peoples_names_is_no_label(page, expect, tmp_path):
    drop_prompts(page, save(tmp_path / "p.json", [{"orderId": 1, "name": "Ada", "prompt": OSLO}]))
    expect(page.locator("#score")).to_contain_text("No score")
    assert json.loads(downloaded(page, "JSON")) == [weather(OSLO, "Oslo") | {"orderId": 1, "kept.name": "Ada"}]


def test_the_threshold_moves_the_rows_the_score_and_the_download(page, expect, tmp_path):
    def set_confidences(route):
        parts = [json.loads(line) for line in route.fetch().text().splitlines()]
        for details in (part["row"]["details"] for part in parts if "row" in part):
            details["confidence"] = (0.9, 0.4)[details["index"]]
        route.fulfill(body="".join(json.dumps(part) + "\n" for part in parts))

    page.route("**/playground/batch", set_confidences)
    drop_prompts(page, save(tmp_path / "cases.json", [weather(OSLO, "Oslo"), {"prompt": LIMA, "name": None}]))
    expect(kept := page.locator("#kept")).to_contain_text(
        "2 of 2 calls (100%). Of the 2 kept and scored, 50% are right"
    )
    expect(kept).to_contain_text("--min-confidence 0.25")
    page.get_by_label("Confidence threshold").fill("0.6")
    expect(kept).to_contain_text("1 of 2 calls (50%). Of the 1 kept and scored, 100% are right")
    expect(page.locator("#score")).to_contain_text("100% of 2 wholly right")
    press(kept, "Copy the flag")
    expect(kept).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "--min-confidence 0.6"
    assert [row["name"] for row in json.loads(downloaded(page, "JSON"))] == ["get_weather", None]


def test_a_batch_is_cancelled_and_resumed_after_a_reload(page, expect, tmp_path):
    drop_prompts(page, save(tmp_path / "many.json", prompts := [f"{OSLO} {n}" for n in range(80)]))
    expect(page.locator("#batch tbody tr").first).to_be_visible()
    press(page, "Cancel")
    expect(page.locator("#batch-status")).to_contain_text("Cancelled.")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    page.reload()
    press(page, "Resume")
    expect(page.locator("#batch-status")).to_contain_text("80 of 80", timeout=120_000)
    assert [row["prompt"] for row in json.loads(downloaded(page, "JSON"))] == prompts


def test_errors_and_warnings_point_at_their_lines(page, expect):
    editor, selected = page.get_by_label("Function definitions"), "e => e.value.slice(e.selectionStart, e.selectionEnd)"
    paste(page, "- name: get_weather\n  description: Not get.\n  parameters:\n    city: string\n" + PASTED)
    expect(page.locator("#gutter")).to_have_text("1 2 3 4 5 6 7 8")
    press(page, "Show line 5")
    assert (editor.evaluate(selected), editor.evaluate("e => e.selectionStart > 0")) == ("- name: get_weather", True)
    paste(page, PASTED + "\n  examples:\n    - {prompt: Hi, parameters: {city: 3}}")
    expect(page.locator("#functions-status .warning")).to_contain_text("the example 'Hi' is left out")
    press(page, "Show line 5")
    assert editor.evaluate(selected) == "  examples:"


def test_why_opens_in_view_and_focus_is_kept(page, expect):
    for _ in range(3):
        turn = say(page, OSLO)
    expect(page.get_by_label("Request", exact=True)).to_be_focused()
    press(turn, "Why")
    expect(turn.get_by_role("button", name="Why")).to_be_focused()
    turn.locator("mark").wait_for()
    box = turn.locator("mark").bounding_box()
    assert page.evaluate("({ x, y }) => document.elementFromPoint(x + 4, y + 4)?.tagName", box) == "MARK"
    correct(page, turn, "(no call)")
    expect(turn.get_by_role("button", name="Correct")).to_be_focused()
    press(page, "New conversation")
    expect(page.get_by_label("Request", exact=True)).to_be_focused()


BROKEN_WORDS = """() => {
  const [walker, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\b\\w{2,20}\\b/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
  }
  return broken;
}"""


def test_it_asks_for_the_key_and_fits_a_phone(visit, scripted, scripted_server, expect, tmp_path):
    scripted.says("Oslo", ("get_weather", {"city": "Oslo"}))
    page = visit(scripted_server(api_key="secret").url)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("API key").fill("secret")
    page.keyboard.press("Enter")
    page.get_by_label("Request", exact=True).wait_for()
    for prompt in ("x" * 200, OSLO):
        press(turn := say(page, prompt), "Why")
    correct(page, turn, "get_weather", city="Bergen")
    drop_prompts(page, save(tmp_path / "cases.json", [weather(LIMA, "Cusco"), weather(OSLO + " now", "Oslo")]))
    expect(page.locator("#batch tbody tr")).to_have_count(2)
    for view in ("Try", "Batch", "Examples"):
        press(page, view, "tab")
        assert (page.evaluate(BROKEN_WORDS), page.evaluate("document.documentElement.scrollWidth")) == ([], 360)


def test_a_request_is_retried_once_the_server_answers_again(page, expect, tmp_path):
    page.route("**/playground/{call,batch}", lambda route: route.abort())
    page.get_by_label("Request", exact=True).fill(OSLO)
    page.keyboard.press("Enter")
    expect(page.locator("#turns").get_by_role("alert")).to_contain_text("The server stopped answering")
    drop_prompts(page, save(tmp_path / "p.json", [OSLO]))
    expect(page.locator("#batch-status")).to_contain_text("The server stopped answering")
    page.unroute_all()
    press(page, "Try", "tab")
    press(page, "Retry")
    expect(page.locator("#turns")).to_contain_text('get_weather(city="Oslo")')


def test_a_server_that_stops_mid_request(visit, serving, small, expect, tmp_path):
    with serving() as url:
        page = visit(url.removesuffix("/v1"))
        drop_prompts(page, save(tmp_path / "many.json", [f"{OSLO} {n}" for n in range(500)]))
        page.get_by_role("button", name="Cancel").wait_for()
        press(page, "Try", "tab")
        page.get_by_label("Request", exact=True).fill("Move " + "this long file " * 300)
        page.keyboard.press("Enter")
        expect(turn := page.locator("#turns > li")).to_contain_text("Deciding")
        serving.process.kill()
    expect(turn.get_by_role("alert")).to_contain_text("The server stopped answering")
    expect(turn.get_by_role("button", name="Retry")).to_be_visible()
    press(page, "Batch", "tab")
    expect(page.locator("#batch-status")).to_contain_text("The server stopped answering")
