"""Headless Chromium and Firefox, through WebDriver."""

import shutil
from contextlib import contextmanager

from selenium import webdriver
from support import tool

_SCHEME = "layout.css.prefers-color-scheme.content-override"
# Each scroll snaps to a whole pixel, and a reload scrolls several times.
SNAP = 4


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is missing: run `make test-all`"
    return found


@contextmanager
def started(name):
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        quiet = (
            "disable-background-networking",
            "disable-component-update",
            "disable-dev-shm-usage",
        )
        for flag in (
            "headless",
            "no-sandbox",
            "blink-settings=preferredColorScheme=1",
            *quiet,
        ):
            options.add_argument(f"--{flag}")
        options.enable_bidi = True
        driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("-headless")
        options.set_preference(_SCHEME, 1)
        options.enable_bidi = True
        # The flag lets `in_the_dark` set a preference.
        service = webdriver.FirefoxService(
            str(tool("conda/bin/geckodriver")), service_args=["--allow-system-access"]
        )
        driver = webdriver.Firefox(options, service)
    with driver:
        yield Browser(driver)


class Browser:
    def __init__(self, driver):
        self.driver, self.script = driver, driver.execute_script

    def open(self, file, fragment="", width=1100, height=800):
        """Opens the file as a new tab would, with nothing remembered."""
        self.driver.get(file.as_uri())
        self.script("sessionStorage.clear()")
        self.driver.get("about:blank")
        size = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport=size
        )
        self.driver.get(file.as_uri() + fragment)
        return self

    def find(self, selector, within=""):
        """The elements that fit, within the one of that id."""
        return self.script(
            "return [...(document.getElementById(arguments[1]) ?? document).querySelectorAll(arguments[0])]",
            selector,
            within,
        )

    def texts(self, selector, within=""):
        """The text of each such element that is neither hidden nor folded away."""
        shown = "return arguments[0].filter((element) => element.checkVisibility()).map((element) => element.textContent)"
        return self.script(shown, self.find(selector, within))

    def is_in_view(self, name):
        place = "const element = document.getElementById(arguments[0]), { top } = element.getBoundingClientRect();"
        return self.script(
            f"{place} return element.checkVisibility() && top >= -{SNAP} && top < innerHeight", name
        )

    @contextmanager
    def in_the_dark(self):
        """Within the block, the system prefers dark colours."""
        self._prefer("dark")
        try:
            yield self
        finally:
            self._prefer("light")

    def _prefer(self, scheme):
        if self.driver.name == "chrome":
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        else:
            with self.driver.context(self.driver.CONTEXT_CHROME):
                self.script(
                    "Services.prefs.setIntPref(...arguments)", _SCHEME, int(scheme == "light")
                )

    def settle(self):
        """Waits until what was put off to after the load is painted."""
        frames = "requestAnimationFrame(() => requestAnimationFrame(done))"
        self.script(f"return new Promise((done) => setTimeout(() => {frames}))")

    def lay_out_as_for_print(self):
        """Swaps the media in the style sheet, as Firefox cannot be asked to."""
        self.script(
            "for (const { media } of document.styleSheets[0].cssRules) if (media)"
            " media.mediaText = media.mediaText.replace(/print|screen/, (kind) => (kind === 'print' ? 'screen' : 'print'))"
        )

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
