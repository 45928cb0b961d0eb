# SPDX-License-Identifier: LGPL-2.1-or-later
.PHONY: bench bench-record
bench: bench-record

bench-record: all
	/usr/bin/python3 tests/bench/record.py
