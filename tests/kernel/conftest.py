# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest

from support.recording import pair, quick  # noqa: F401


@pytest.fixture(scope="module", autouse=True)
def paused_afterwards(guests):
    """An idle guest's ticks take up to a sixth of a core."""
    yield
    guests.pause()
