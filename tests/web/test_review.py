import csv
import http.client
import math
from urllib.parse import urlsplit

import cv2
import labelled
import numpy as np
import pytest
from browsing import shoot, visiting
from playwright.sync_api import expect
from running import gazeflow

from gazeflow.messages import Screen
from gazeflow.training.labels import read_labels

COUNT = 100
SHUFFLED = list(range(5, COUNT, 10))
SPOILED = {11: "blink", 22: "blur", 33: "no_face", 44: "bad_crop"}
SCREEN = "--screen=1920x1080"


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    frames = [labelled.sample(n)[1] for n in range(COUNT)]
    frames[11] = labelled.renderer().render(labelled.sample(11)[0]._replace(closure=1), 0)
    noise = np.random.default_rng(0).normal(0, 2, frames[22].shape)
    frames[22] = np.clip(cv2.blur(frames[22], (11, 7)) + noise, 0, 255).astype(np.uint8)
    frames[33] = np.full_like(frames[33], 90)
    [face] = labelled.faces([frames[44]])
    frames[44] = frames[44][:, round(face.points_px[33, 0]) :]  # up to an eye's corner
    targets = np.array([labelled.target_px(n) for n in range(COUNT)])
    targets[SHUFFLED] = targets[np.roll(SHUFFLED, 1)]
    return labelled.write_own(tmp_path_factory.mktemp("set"), frames, targets)


def ranking(path):
    return {int(row["file"][:-4]): row for row in csv.DictReader(path.read_text().splitlines())}


def test_bad_samples_come_first_with_their_reasons(labels, tmp_path):
    done = gazeflow("review", labels, SCREEN, "--no-page", "-o", tmp_path / "worst")
    rows = ranking(tmp_path / "worst")
    assert len(set(list(rows)[: COUNT // 5]).intersection(SHUFFLED)) >= 0.8 * len(SHUFFLED)
    assert {n: rows[n]["flags"].split()[:1] for n in SPOILED} == {
        n: [flag] for n, flag in SPOILED.items()
    }
    assert sum(bool(rows[n]["flags"]) for n in rows.keys() - {*SPOILED, *SHUFFLED}) <= 3
    for n in SHUFFLED:  # the wrong label does not draw the look to it
        seen = float(rows[n]["look_x"]), float(rows[n]["look_y"])
        assert math.dist(seen, labelled.target_px(n)) < 250
    assert "out of step" not in done.stderr


def test_labels_that_are_one_row_late_are_pointed_out(labels):
    rows = [f"{n}.jpg,{x},{y}" for n in range(1, 41) for x, y in [labelled.target_px(n - 1)]]
    (late := labels.with_name("late.csv")).write_text("\n".join(["file,x,y", *rows]))
    assert "label of the row below" in gazeflow("review", late, SCREEN, "--no-page").stderr


def test_the_keyboard_decides_and_nothing_is_lost(page, labels):
    with visiting(page, "review", labels, SCREEN) as review:
        expect(page.locator("#place")).to_have_text("1 of 100: no face")
        for key in ["r", "a", "r", "z", "ArrowRight", "r", "PageDown", "Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#place")).to_contain_text("41 of 100")
        page.reload()
        expect(page.locator("#place")).to_contain_text("3 of 100")
        expect(page.locator("#state")).to_contain_text("21 approved, 2 rejected")
        shoot(page, "review")
        address = urlsplit(page.url)
        for path, headers in [
            ("/", {}),
            (address.path, {"Host": "site.example"}),
            (f"{address.path}socket", {"Origin": "http://site.example"}),
        ]:
            connection = http.client.HTTPConnection(address.netloc)
            connection.request("GET", path, headers=headers)
            with connection.getresponse() as response:
                assert response.status == 403
        review.kill()
    order = list(rows := ranking(labels.with_name("labels.ranking.csv")))
    assert set(np.flatnonzero(read_labels(labels, Screen()).rejected)) == {order[0], order[3]}

    stored = labels.with_name("labels.decisions.csv")
    stored.write_text(stored.read_text().replace(",", ";"))  # as a spreadsheet may
    gazeflow("review", labels, SCREEN, "--no-page", "--reject-flagged")
    flagged = {n for n, row in rows.items() if row["flags"]}
    assert set(np.flatnonzero(read_labels(labels, Screen()).rejected)) == flagged - {order[1]}
    assert len(list(labels.parent.glob("*.jpg"))) == COUNT
