# make check: the tests that need no guest, network or other tracer, on the build that is in $(O).
CHECKED := confinement control cpus doubtful_times export export_perfetto fixtures hostile_text \
	latency machines outputs profile record_input restore selection wall
# The unit tests check our arithmetic against the compiler's, which needs a 64-bit machine.
HAS_INT128 = $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null | grep __SIZEOF_INT128__)

.PHONY: check

check: all
	$(if $(HAS_INT128),+@$(MAKE) --no-print-directory $(O)/unit-tests)
	$(Q)CHECKED_BUILD=$(abspath $(O)) $(PYTHON) -m pytest -q -p no:cacheprovider $(PYTEST_FLAGS) \
		$(if $(HAS_INT128),tests/unit) $(CHECKED:%=tests/cli/test_%.py)
