# Programs for the guest that link the library's objects, and so reach its internal calls.
LIBRARY_PROGRAMS := $(patsubst tests/kernel/library/%.c,$(O)/guest/%,$(wildcard tests/kernel/library/*.c))

guest-programs: $(LIBRARY_PROGRAMS)

$(LIBRARY_PROGRAMS): $(O)/guest/%: $(O)/obj/tests/kernel/library/%.o $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LD  $@)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
