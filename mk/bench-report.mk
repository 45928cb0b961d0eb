# report beside trace-cmd, on traces that it records in a guest and keeps in $(O)/bench.
.PHONY: bench bench-report
bench: bench-report

bench-report: all
	$(PYTHON) tests/bench/report.py
