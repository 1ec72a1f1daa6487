import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
