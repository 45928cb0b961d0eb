# python/setup.py asks for VERSION and LIBS: make print-VERSION.
print-%:
	@echo '$($*)'

$(O)/tidy/python/%.passed: TIDY_FLAGS = \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags python3))
