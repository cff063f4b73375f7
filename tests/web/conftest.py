import pytest
from browsing import chromium


@pytest.fixture
def page():
    with chromium() as page:
        yield page
