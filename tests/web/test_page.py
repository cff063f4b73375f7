import http.client
import math
from urllib.parse import urlsplit

import footage
import pytest
from browsing import TARGET, shoot, visiting
from playwright.sync_api import expect
from running import gazeflow, running, settled_gaze

from gazeflow.calibration import notes, profile


@pytest.fixture
def still():
    """A graph on a photograph, and its page's address."""
    with (
        footage.streaming(footage.scene(footage.placing())) as camera,
        running("webcam", "--source", camera.url) as run,
    ):
        run.next("gaze")
        yield run, camera, gazeflow("page", "--no-browser", "--port", run.port).stdout.strip()


def watch_targets(page, run):
    """Have the rendered person do as the page asks, until it leaves the full screen."""
    looking, turns = None, 0
    while (target := page.evaluate(TARGET)) != "done":
        if target and math.dist(target[1:], looking or (9, 9)) > 0.002:
            run.ask("look", x=target[1], y=target[2])
            looking = target[1:]
        if target and target[0] == "head":
            turns += 1
            yaw, x_mm, pitch = math.sin(turns / 8), math.sin(turns / 13), math.sin(turns / 5)
            pose = {"yaw_deg": 10 * yaw, "x_mm": 40 * x_mm, "pitch_deg": 6 * pitch}
            run.ask("move_head", **pose, duration_s=0.05)
        elif turns:
            run.ask("move_head")
            turns = 0
        page.wait_for_timeout(40)


@pytest.mark.timeout(300)
def test_a_person_is_set_up_calibrated_and_validated(page, tmp_path):
    output = tmp_path / "anna's.profile"
    with running("participant", "--set=capture.glasses=false", "--set=capture.fps=15") as run:
        assert not run.next("gaze")["calibrated"]
        with visiting(page, "calibrate", f"--port={run.port}", "-o", output) as calibrate:
            run.ask("move_head", z_mm=1100, duration_s=0.1)
            expect(page.locator("#advice")).to_have_text("Move closer.")
            run.ask("move_head")
            expect(page.locator("#advice")).to_contain_text("Good")
            page.click("#measure")
            page.fill("#card-width", "206")
            shoot(page, "card")
            page.click("text=They match")
            expect(page.locator("#size")).to_contain_text("532 × 299 mm")
            shoot(page, "setup")

            page.click("#calibrate")
            watch_targets(page, run)
            expect(page.locator("#figures")).to_contain_text("Accuracy")
            shoot(page, "result")
            screen, validation = profile.load(output).screen, notes.read(output).validation
            assert (screen.width_px, round(screen.width_mm)) == (1920, 532)
            assert (validation.targets, validation.accuracy.deg < 3) == (9, True)

            page.click("text=Live")
            for target in [(0.25, 0.3), (0.7, 0.2), (0.8, 0.7), (0.35, 0.75)]:
                assert math.dist(settled_gaze(run, *target), target) < 0.1
            expect(page.locator("#graph")).to_contain_text("landmarks")
            expect(page.locator("#now")).to_contain_text("on the screen")
            shoot(page, "live")

            page.click("nav >> text=Accuracy")
            page.click("#correct")
            run.ask("look", x=0.7, y=0.5)  # as if the mapping had drifted
            expect(page.locator("#live")).to_be_visible()
            assert settled_gaze(run, 0.7, 0.5) == pytest.approx((0.5, 0.5), abs=0.06)
            page.close()
            assert "Accuracy: " in calibrate.communicate(timeout=60)[1]
            assert calibrate.returncode == 0


def test_it_waits_for_the_face_and_a_cancel_changes_nothing(page, still):
    run, camera, url = still
    page.goto(url.replace("view=live", ""))
    camera.picture = footage.scene()
    expect(page.locator("#advice")).to_have_text("Sit where the camera sees you.")
    page.click("#calibrate")
    expect(page.locator("#prompt")).to_contain_text("Waiting until the camera sees your face")
    shoot(page, "stage")
    first = page.evaluate(TARGET)
    page.wait_for_timeout(2000)
    assert page.evaluate(TARGET)[1:] == pytest.approx(first[1:], abs=1e-3)
    page.evaluate("document.exitFullscreen()")
    expect(page.locator("#notice")).to_have_text("Cancelled. Your profile is as it was.")
    assert not run.ask("profile")["calibrated"]


def test_a_foreign_page_is_refused_even_with_the_token(page, still):
    _, camera, url = still
    opens = """(url) => new Promise((resolve) => Object.assign(new WebSocket(url), {
        onopen: () => resolve(true), onerror: () => resolve(false)}))"""
    socket_url = url.partition("#")[0].replace("http", "ws") + "socket"
    page.goto(url)
    assert page.evaluate(opens, socket_url)
    page.goto(camera.url.replace("video", "site"))
    assert not page.evaluate(opens, socket_url)


def test_the_token_and_the_host_are_checked(still):
    address = urlsplit(still[2])

    def status(path, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert status(address.path) == status(f"{address.path}main.js") == 200
    assert status("/") == status("/guess/") == status(f"{address.path}socket") == 403
    assert status(address.path, Host=f"site.example:{address.port}") == 403
    assert status(address.path, Origin="http://site.example") == 403
    assert status(f"{address.path}../server.py") == 404
    assert address.path.strip("/") not in str([still[0].ask("page"), still[0].next("status")])
