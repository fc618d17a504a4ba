"""Draw the README's picture of the playground: python benchmarks/screenshot.py docs/playground.png [dark]"""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

command = [sys.executable, "-m", "gramcall", "play", "--port", "0", "--no-browser"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
    try:
        url = next(line.split()[-1] for line in server.stderr if "playground at" in line)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 930}, color_scheme=[*sys.argv[2:], "light"][0])
        page.goto(url)
        for number, request in enumerate(("Will it rain in Lisbon?", "Book a table for four at Casa Verde")):
            page.get_by_label("Request", exact=True).fill(request)
            page.keyboard.press("Enter")
            (why := page.get_by_role("button", name="Why").nth(number)).wait_for()
        why.click()
        # In a shorter window, the request box floats over the reasons.
        page.set_viewport_size({"width": 1280, "height": page.evaluate("document.documentElement.scrollHeight")})
        page.screenshot(path=sys.argv[1])
    finally:
        server.terminate()
