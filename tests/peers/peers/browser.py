"""Debian's Chromium, driven by Playwright."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .process import installed

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    # A sandboxed frame then stays in its page's process, so Playwright need not attach to a second one.
    "--disable-site-isolation-trials",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium() -> Iterator[Any]:
    """A headless browser that can look up no host. `LAKEHAND_CHROMIUM` names another program than `chromium`."""
    program = shutil.which(os.environ.get("LAKEHAND_CHROMIUM", "chromium"))
    if program is None:
        raise FileNotFoundError("chromium is missing: run tests/peers/install")
    sys.path.append(sysconfig.get_path("purelib", "venv", {"base": str(installed("playwright"))}))
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser
