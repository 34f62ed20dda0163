"""Real Chromium with software GL, and no network: pages get their files from a folder."""

import base64
import shutil
from contextlib import contextmanager
from urllib.parse import unquote, urlparse

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    *("--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"),
    *("--enable-features=Vulkan", "--use-vulkan=swiftshader"),
    "--disable-background-networking",
]


@contextmanager
def chromium():
    # The whole browser would spend a second on the window of each page.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    found = {"executable_path": program} if program else {"channel": "chrome"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**found, args=FLAGS)


@contextmanager
def page_of(browser, path, served=False, plays=False):
    """Open an HTML file. Any error in it, or any request beyond its folder, fails the test."""
    # A review page then starts paused, and does not keep the software driver busy.
    motion, viewport = "no-preference" if plays else "reduce", {"width": 1200, "height": 1100}
    page, problems = browser.new_page(viewport=viewport, offline=True, reduced_motion=motion), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda note: note.type == "error" and problems.append(note.text))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.route(
        "http://localhost/**",
        lambda route: route.fulfill(
            path=path.parent / unquote(urlparse(route.request.url).path[1:])
        ),
    )
    try:
        page.goto(f"http://localhost/{path.name}" if served else path.as_uri())
        yield page
    finally:
        page.close()
        assert not problems, problems


def pixels(data_url):
    data = np.frombuffer(base64.b64decode(data_url.partition(",")[2]), np.uint8)
    return cv2.imdecode(data, cv2.IMREAD_UNCHANGED)[..., 2::-1] / 255
