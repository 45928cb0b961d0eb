# make demo records on three clocks in a throwaway guest, and shows the result.
.PHONY: demo

# A second make, because this one looked for the libraries before they were installed.
demo:
	@tests/install-packages 'Building|Guests'
	+@$(PARALLEL_MAKE) guest-programs
	@tests/demo $(O)/demo
