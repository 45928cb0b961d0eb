.PHONY: bench bench-export
bench: bench-export

# By default, on the traces that report's benchmark has recorded.
TRACES ?= $(patsubst %,$(O)/bench/%.dat,events function graph)

bench-export: all $(if $(filter file,$(origin TRACES)),bench-report)
	@$(PYTHON) -m pip install --quiet --no-index --no-build-isolation --upgrade \
		--target $(O)/python/site ./python
	@PYTHONPATH=$(O)/python/site $(PYTHON) tests/bench/export.py $(TRACES)
