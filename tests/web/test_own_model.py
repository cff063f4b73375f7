"""From a rendered person in Chromium to tracking with a network trained on them."""

import csv
import math
from itertools import product
from statistics import mean

import labelled
import pytest
from browsing import TARGET, shoot, visiting
from playwright.sync_api import expect
from running import gazeflow, running

from gazeflow.participant import Look, Person, Renderer, Scene

TASKS = "--tasks=grid=4,dots=5,pursuit=1,click=1,off-screen=1"


def take_part(page, run, until=lambda: False):
    """Have the rendered person do as the page asks."""
    looking = None
    while (target := page.evaluate(TARGET)) != "done" and not until():
        if not target:
            page.keyboard.press(" ")
        elif target != looking:
            kind, x, y = looking = target
            run.ask("look", x=-0.3 if kind == "arrow" else x, y=y)
            if kind in ("click", "arrow"):
                page.wait_for_timeout(400)
                shoot(page, kind)
                page.mouse.click(1280 * x, 720 * y)
        page.wait_for_timeout(30)


def records(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.timeout(400)
def test_collect_review_train_and_track(page, tmp_path):
    pytest.importorskip("torch")
    labels = tmp_path / "lab.csv"
    with running("participant", "--set=capture.glasses=false", "--set=capture.fps=10") as run:
        run.next("gaze")
        options = "-o", labels, "--subject=Zoë", TASKS, f"--port={run.port}"
        with visiting(page, "collect", *options) as collect:
            page.click("#collect")
            take_part(page, run, until=labels.exists)
            page.evaluate("document.exitFullscreen()")
            expect(page.locator("#collected")).to_contain_text("Sitting 1: 1 of 12 targets")
            shoot(page, "collect")
            page.click("button:text('Resume')")
            take_part(page, run)
            expect(page.locator("#collected")).to_contain_text("Sitting 1: 12 of 12 targets")
            page.goto("about:blank")
            said = collect.communicate(timeout=60)[1]
    rows = records(labels)
    assert f"Added {len(rows)} frames" in said
    assert {(r["subject"], r["sitting"], r["screen"]) for r in rows} == {("Zoë", "1", "1920x1080")}
    assert {row["task"] for row in rows} == {"grid", "dots", "pursuit", "click", "off_screen"}

    with visiting(page, "review", labels):
        expect(page.locator("#about")).to_contain_text("subject Zoë")
        page.keyboard.press("r")
        expect(page.locator("#state")).to_contain_text("1 rejected")
        shoot(page, "collected")
    assert sum(bool(row["flags"]) for row in records(tmp_path / "lab.ranking.csv")) < len(rows) / 4

    model = tmp_path / "lab.tflite"
    trained = gazeflow("train", labels, "--screen=1920x1080", "--steps=30", "-o", model)
    assert "1 were rejected" in trained.stderr
    person = Renderer(Person.random(0, glasses=False), Scene())
    targets = list(product((0.2, 0.8), (0.3, 0.7)))
    (fresh := tmp_path / "fresh").mkdir()
    labelled.write_own(fresh, [person.render(Look(x=x, y=y), 0) for x, y in targets], targets)
    errors = []
    for option in ([], ["--model", model]):
        gazeflow("track", fresh, *option, "--no-profile", "-o", tmp_path / "gaze.csv")
        points = [(float(row["x"]), float(row["y"])) for row in records(tmp_path / "gaze.csv")]
        errors.append(mean(map(math.dist, points, targets)))
    shipped, own = errors
    assert shipped != own < 0.1
