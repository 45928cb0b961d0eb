# SPDX-License-Identifier: LGPL-2.1-or-later
from support.recording import pair, quick  # noqa: F401
