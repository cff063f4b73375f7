"""A real browser. Set SCREENSHOTS to a folder to keep a picture of each view."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from running import COMMAND

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
TARGET = """() => {
  const target = document.getElementById("target"), box = target.getBoundingClientRect();
  if (document.getElementById("stage").hidden) return "done";
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  return target.hidden ? null : [target.dataset.kind, x / innerWidth, y / innerHeight];
}"""
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, device_scale_factor=1.5)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert not errors


def shoot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


@contextmanager
def visiting(page, *arguments):
    """Open a command's page, and yield its process."""
    command = [*COMMAND, *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            page.goto(process.stdout.readline().strip() or pytest.fail(process.stderr.read()))
            yield process
        finally:
            process.kill()
