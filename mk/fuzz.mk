# make fuzz runs each target in tests/fuzz/ for FUZZ_SECONDS; make fuzz-page runs one.
FUZZ_SECONDS ?= 60
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ := $(O)/fuzz

.PHONY: fuzz fuzzers

$(O)/fuzzer-%: $(O)/obj/tests/fuzz/%.o $(LIB_OBJECTS)
	$(call say,LD  $@)
	$(Q)$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

.PRECIOUS: $(O)/obj/tests/fuzz/%.o

fuzzers: setup
	+@$(PARALLEL_MAKE) O=$(FUZZ) CC=clang CFLAGS='-O1 -g' \
		VARIANT_FLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=$(FUZZ)/fuzzer-%)
	@PYTHONPATH=tests $(PYTHON) tests/fuzz/seeds.py $(FUZZ)/corpus

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-%: fuzzers
	$(FUZZ)/fuzzer-$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=16384 \
		-artifact_prefix=$(FUZZ)/$*- -verbosity=0 -print_final_stats=1 $(FUZZ)/corpus/$*
