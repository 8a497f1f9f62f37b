import shutil
import sysconfig

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from selenium import webdriver

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. Playwright runs an event loop, so it is not kept between modules."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """The system's Firefox, under Selenium, since Playwright drives only its own build.

    It opens files as well as addresses, waits for elements, and saves downloads in `.downloads`.
    """
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver", path=sysconfig.get_path("scripts"))
    driver = driver or shutil.which("geckodriver")
    assert program and driver, "Run .ci/install-programs, for Firefox and geckodriver."
    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    options.set_preference("browser.download.folderList", 2)  # 2 means the folder below
    options.set_preference("browser.download.dir", str(downloads))
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(30)
        browser.downloads = downloads
        yield browser
