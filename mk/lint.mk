# make lint checks everything; make lint LINT_FILES='a.c b.py' just those. See docs/testing.md.
LINT_FILES ?= $(shell find . -path ./build -prune -o -path './.git' -prune -o -type f -printf '%P\n')
LINT_C = $(filter %.c %.h,$(LINT_FILES))
LINT_ORDERED = $(filter-out tests/% docs/% mk/%,$(LINT_C))
LINT_PYTHON = $(filter %.py %.pyi,$(LINT_FILES))
LINT_TYPED = $(filter-out tests/%,$(LINT_PYTHON))
LINT_SHELL = $(shell grep -lIE -m1 -d skip '^.!/(usr/)?bin/(env )?(ba)?sh$$' \
	$(filter-out %.c %.h %.py %.md,$(LINT_FILES)) /dev/null)

.PHONY: lint lint-all lint-format lint-includes lint-tidy lint-python lint-shell

lint: setup
	+@$(PARALLEL_MAKE) --keep-going --output-sync lint-all

lint-all: lint-format lint-includes lint-python lint-shell lint-tidy

lint-format:
	@$(if $(LINT_C),clang-format --dry-run -Werror $(LINT_C))

lint-includes:
	@$(PYTHON) mk/check_includes.py $(LINT_ORDERED)

# A stamp for each file, so that make runs them side by side and skips those that passed.
lint-tidy: $(patsubst %.c,$(O)/tidy/%.passed,$(filter %.c,$(LINT_C)))

$(O)/tidy/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(TIDY_FLAGS) -MM -MP -MT $@ $< -MF $(@:.passed=.d)
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) $(TIDY_FLAGS) -std=gnu11 $(WARNINGS) \
		-fno-caret-diagnostics
	@touch $@

lint-python:
	@$(if $(LINT_PYTHON),$(PYTHON) -m flake8 $(LINT_PYTHON))
	@$(if $(LINT_TYPED),$(PYTHON) -m mypy --strict --no-error-summary $(LINT_TYPED))

lint-shell:
	@$(if $(LINT_SHELL),shellcheck $(LINT_SHELL))

-include $(shell find $(O)/tidy -name '*.d' 2>/dev/null)
