# KernelShark's loader as a program, for the tests.
KSHARK_FLAGS = -isystem /usr/include/kernelshark \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracecmd json-c))

$(O)/kshark-rows: tests/support/kshark_rows.c
	@mkdir -p $(@D)
	$(call say,CC  $<)
	$(Q)$(CC) $(KSHARK_FLAGS) $(ALL_CFLAGS) $< -lkshark -o $@

$(O)/tidy/tests/support/kshark_rows.passed: TIDY_FLAGS = $(KSHARK_FLAGS)

test-inputs: $(O)/kshark-rows
