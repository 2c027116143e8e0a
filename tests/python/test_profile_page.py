"""The page in Chromium."""

import html
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import sunfleck
from support import EXAMPLES, ROOT, sunfleck_command, with_wheel
from test_profile import ODD_NAME, ODD_ZONE, matmul, movement_profile, pipeline, profiled
from test_profile_recordings import VERSION_1

pytestmark = pytest.mark.slow


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        self._path = path

    def show(self, profile):
        profile.save_html(self._path)
        self.browser.get(self._path.as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    def operations(self):
        """The cells of each row, and the row."""
        rows = self.all("#operations tr:has(td)")
        return [([cell.text for cell in row.find_elements(By.TAG_NAME, "td")], row) for row in rows]

    def core_shown(self):
        return Select(self.one("#timeline select")).first_selected_option.text

    def picture(self):
        return self.browser.execute_script("return document.querySelector('canvas').toDataURL()")

    def check(self):
        assert self.browser.get_log("browser") == []
        assert self.browser.title == "Sunfleck profile" and not self.all("main img, main script")
        assert not any(word in self.one("main").text for word in ("NaN", "undefined", "null"))
        sizes = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        assert self.browser.execute_script(sizes) == 0


@pytest.fixture(scope="module")
def browser():
    # Given no paths, Selenium would download a browser.
    chromium, driver = map(shutil.which, ("chromium", "chromedriver"))
    assert chromium and driver, "run scripts/need chromium chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def page(browser, tmp_path):
    page = Page(browser, tmp_path / "page.html")
    yield page
    page.check()


def test_one_run_has_its_grid_and_a_click_opens_a_core(page):
    profile, _ = movement_profile()
    page.show(profile)
    assert page.one("#limit").text == profile.limit and not page.all("#operations")
    assert (len(page.all(".core")), len(page.all(".bank"))) == (240, 16)
    assert page.all("#comparison") and len(page.all("#load polyline")) == 4
    before = page.picture()
    page.one('#noc1 [data-core="37"]').click()
    assert page.core_shown() == "core 37" and page.picture() != before
    assert len(page.all('.chosen[data-core="37"]')) == len(page.all(".core.chosen")) == 2
    page.all("#path button")[0].click()
    assert f"{page.core_shown()} reader" in profile.critical_path()


def test_hostile_names_stay_text(page, session):
    with sunfleck.profile() as profile:
        pipeline(session, reader=100, name=ODD_ZONE)
        pipeline(session)
    page.show(profile)
    names = [ODD_ZONE, f"{ODD_NAME}+compute+writer"]
    assert [cells[0] for cells, _ in page.operations()] == names
    for name, (_, row) in zip(names, page.operations(), strict=True):
        row.click()
        assert page.one("h1").text.startswith(name)
        assert f"zone {ODD_ZONE}" in page.one("#totals").get_attribute("textContent")
        assert f"{ODD_NAME}.cpp:" in page.one("#path").text


def test_an_atlas_launch_and_old_or_empty_recordings_are_drawn(page):
    page.show(profiled(matmul, 2)[0])
    page.one('[data-core="1"]').click()
    assert page.core_shown() == "core 1" and page.all("#roofline circle")
    assert "MTE2" in page.one("#path").text
    page.check()
    page.show(sunfleck.Profile(VERSION_1))
    Select(page.one("#picker select")).select_by_index(0)
    assert page.one("#limit").text == sunfleck.Profile(VERSION_1)[0].limit
    page.check()
    page.show(sunfleck.Profile())
    assert "No run was recorded" in page.one("main").text


def test_pages_in_a_notebook_keep_to_their_frames_and_get_their_heights(
    browser, session, tmp_path, monkeypatch
):
    with sunfleck.profile() as both:
        pipeline(session, reader=100, name=ODD_ZONE)
        pipeline(session)
    atlas = profiled(matmul, 2)[0]
    # There is room for the second run, and not for its timeline.
    room = len(html.unescape(both._repr_html_()))
    monkeypatch.setattr("sunfleck._profile.embedding.MOST_BYTES", room)
    path = tmp_path / "notebook.html"
    path.write_text(f"<!DOCTYPE html><h1>mine</h1>{both._repr_html_()}{atlas._repr_html_()}")
    browser.get(path.as_uri())
    assert browser.find_element(By.TAG_NAME, "body").text == "mine"
    assert browser.find_element(By.TAG_NAME, "h1").value_of_css_property("font-size") == "32px"
    page = Page(browser, path)
    fits = "return Math.abs(innerHeight - document.documentElement.offsetHeight) <= 2"
    for frame, profile in zip(page.all("iframe"), (both, atlas), strict=True):
        browser.execute_script("arguments[0].scrollIntoView()", frame)
        browser.switch_to.frame(frame)
        assert page.one("#limit").text == profile.limit
        WebDriverWait(browser, 120).until(lambda _: browser.execute_script(fits))
        if profile is both:
            page.operations()[1][1].click()
            assert "no room for it" in page.one("#timeline").text and page.all("#totals td")
        browser.switch_to.default_content()
    assert browser.get_log("browser") == []


@with_wheel
def test_a_model_fits_a_screen_and_each_operation_opens(page, tmp_path):
    model = [EXAMPLES / "ttnn" / "gpt2.py", "Sunfleck", "--random", "--tokens", 3]
    saved = tmp_path / "model.jsonl"
    flags = ["--save", saved, "--events", 5000]
    done = sunfleck_command("profile", *flags, "--", ROOT / ".venv-ttnn/bin/python", *model)
    profile = sunfleck.Profile(saved)
    lines = str(profile).splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 120
    assert f"ttnn's kernels took {profile.total_microseconds:,.1f} us" in done.stderr
    assert {"ttnn.linear", "ttnn.layer_norm", "ttnn.add"} < profile.operations.keys()

    page.show(profile)
    assert page.one("#operations").rect["height"] < 450
    for (cells, row), own in zip(page.operations(), profile.operations.values(), strict=True):
        assert cells[:3] == [own.name, str(len(own)), f"{own.total_microseconds:,.1f}"]
        row.click()
        assert page.one("h1").text.startswith(own.name) and "from gpt2.py:" in page.one("h1").text
        assert page.one("#limit").text == own.limit
        core = page.all("#noc0 .core")[-1]
        core.click()
        assert page.core_shown() == f"core {core.get_attribute('data-core')}"
        page.check()
