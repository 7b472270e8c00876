import os

import pytest

from sitemapaudit.browser.locate import find_chromium
from sitemapaudit.errors import OptionError

try:
    CHROMIUM = find_chromium(None)
except OptionError:
    CHROMIUM = None

needs_chromium = pytest.mark.skipif(
    CHROMIUM is None and not os.environ.get("CI"), reason="Chromium is not installed"
)
