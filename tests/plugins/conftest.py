import os
import shutil

import pytest

_QUIET_CHROMIUM = (
    "--headless",
    "--no-sandbox",  # which cannot start as root, as a CI's container is
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pings",
)
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def _program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        # A check that is skipped cannot fail, so the project's CI may skip none of these.
        stop = pytest.fail if os.environ.get("NAVFIT_TEST_BROWSERS") else pytest.skip
        stop(f"there is no {names[0]} on PATH")
    return found


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    """Selenium's driver of each browser. Both programs are named, so nothing is downloaded."""
    webdriver = pytest.importorskip("selenium.webdriver")
    if request.param == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium", "chromium-browser")
        for argument in _QUIET_CHROMIUM:
            options.add_argument(argument)
        start, service = webdriver.Chrome, webdriver.ChromeService(_program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = _program("firefox-esr", "firefox")
        options.add_argument("--headless")
        for name, value in _QUIET_FIREFOX.items():
            options.set_preference(name, value)
        start, service = webdriver.Firefox, webdriver.FirefoxService(_program("geckodriver"))
    options.enable_bidi = True
    with start(options, service) as driver:
        yield driver
