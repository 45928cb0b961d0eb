# python/setup.py asks for VERSION and LIBS: make print-VERSION.
print-%:
	@echo '$($*)'

$(O)/tidy/python/%.passed: TIDY_FLAGS = \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags python3))

.PHONY: bench-export

# By default, on the traces that report's benchmark has recorded.
TRACES ?= $(patsubst %,$(O)/bench/%.dat,events function graph)

bench-export: all
	@$(PYTHON) -m pip install --quiet --no-index --no-build-isolation --upgrade \
		--target $(O)/python/site ./python
	@PYTHONPATH=$(O)/python/site $(PYTHON) tests/bench/export.py $(TRACES)
