# The CUnit program. It links the library's objects, so it reaches internal functions too.
UNIT_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard tests/unit/*.c))

$(O)/unit-tests: $(UNIT_OBJECTS) $(LIB_OBJECTS)
	$(call say,LD  $@)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) $$($(PKG_CONFIG) --libs cunit) -o $@
