# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lays records out in ring-buffer pages, as the kernel does."""

DELTA_BITS = 27
TIME_EXTEND = 30
LONGEST_SHORT_EVENT = 112
LOST_EVENTS, LOST_COUNT_STORED = 1 << 31, 1 << 30


class PageBuilder:
    def __init__(self, page_size, long_size, big_endian):
        self.page_size, self.long_size = page_size, long_size
        self.order = "big" if big_endian else "little"
        self.pages, self.body = [], b""
        self.start = self.time = self.lost = 0

    def word(self, value):
        return value.to_bytes(4, self.order)

    def header(self, kind, delta):
        return self.word(kind << DELTA_BITS | delta if self.order == "big" else delta << 5 | kind)

    def encode(self, delta, payload):
        extend, (high, low) = b"", divmod(delta, 1 << DELTA_BITS)
        if high:
            extend = self.header(TIME_EXTEND, low) + self.word(high)
            delta = 0
        if len(payload) > LONGEST_SHORT_EVENT:
            return extend + self.header(0, delta) + self.word(len(payload) + 4) + payload
        return extend + self.header(len(payload) // 4, delta) + payload

    def add(self, time, payload):
        payload += bytes(-len(payload) % 4)
        room = self.page_size - 8 - 2 * self.long_size - len(self.body)
        if not 0 <= time - self.time < 1 << 59 or len(payload) + 16 > room:
            self.end_page()
        if not self.body:
            self.start = self.time = time
        self.body += self.encode(time - self.time, payload)
        self.time = time

    def lose(self, count):
        self.end_page()
        self.lost = count

    def end_page(self):
        if not self.body:
            return
        commit = len(self.body) | (LOST_EVENTS if self.lost != 0 else 0)
        commit |= LOST_COUNT_STORED if self.lost else 0
        page = self.start.to_bytes(8, self.order) + commit.to_bytes(self.long_size, self.order)
        page += self.body + (self.lost or 0).to_bytes(self.long_size, self.order)
        self.pages.append(page.ljust(self.page_size, b"\0"))
        self.body, self.lost = b"", 0

    def data(self):
        self.end_page()
        return b"".join(self.pages)
