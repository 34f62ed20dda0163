"""Drive the review page."""

import numpy as np
from browser import pixels
from drawn import command


def scrub_to(page, position):
    """Return the panes at `position`."""
    page.wait_for_function("() => document.getElementById('time').textContent")
    page.locator("#scrub").fill(f"{position:g}")
    return panes(page)


def panes(page):
    image = pixels(page.evaluate("document.getElementById('view').toDataURL()"))
    return np.hsplit(image, page.locator("#labels span").count())


def review_of(book):
    code, events = command("export", book.path, review=True)
    assert code == 0, events[-1]
    return book.path.with_name(events[-1]["review"].rpartition("/")[2])
