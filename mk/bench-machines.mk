# SPDX-License-Identifier: LGPL-2.1-or-later
.PHONY: bench bench-machines
bench: bench-machines

bench-machines: all
	/usr/bin/python3 tests/bench/machines.py
