# make builds build/ticktrace and libticktrace. The other targets are in mk/.
VERSION := 0.1.0
SOVERSION := 0

# Where to build, and what to add to every compile and link: the sanitizer and fuzz builds are
# this same Makefile run again with other values.
O ?= build
VARIANT_FLAGS ?=

# pkg-config name : Debian package
DEPENDENCIES := libtraceevent:libtraceevent-dev libtracefs:libtracefs-dev zlib:zlib1g-dev \
	libzstd:libzstd-dev libdw:libdw-dev libbpf:libbpf-dev
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
MODULES := $(foreach pair,$(DEPENDENCIES),$(firstword $(subst :, ,$(pair))))
MISSING := $(strip $(foreach pair,$(DEPENDENCIES),$(shell \
	$(PKG_CONFIG) --exists $(firstword $(subst :, ,$(pair))) 2>/dev/null || \
	echo $(lastword $(subst :, ,$(pair))))))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wmissing-prototypes \
	-Wstrict-prototypes -Wno-missing-field-initializers -Wno-unused-parameter
ALL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DTICKTRACE_VERSION='"$(VERSION)"' \
	-Ilib -Ilib/include -Iplugins $(CPPFLAGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null))
ALL_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(CFLAGS) $(VARIANT_FLAGS)
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) -lm -ldl

LIB_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard lib/*/*.c lib/*/*/*.c plugins/*.c))
CMD_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard cmd/*.c))
SHARED := libticktrace.so.$(SOVERSION)

.PHONY: all clean dependencies
all: $(O)/ticktrace $(O)/libticktrace.so $(O)/libticktrace.a

dependencies:
	@test -z '$(MISSING)' || { echo 'Missing packages: install pkg-config $(MISSING)' >&2; exit 1; }

$(O)/obj/%.o: %.c Makefile | dependencies
	@mkdir -p $(@D)
	@echo '  CC  $<'
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(O)/ticktrace: $(CMD_OBJECTS) $(LIB_OBJECTS)
	@echo '  LD  $@'
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(O)/$(SHARED): $(LIB_OBJECTS) lib/libticktrace.map
	@echo '  LD  $@'
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SHARED) \
		-Wl,--version-script=lib/libticktrace.map $(LIB_OBJECTS) $(LIBS) -o $@

$(O)/libticktrace.so: $(O)/$(SHARED)
	@ln -sf $(SHARED) $@

# One object with the internal names made local, so that they cannot clash with a program's.
$(O)/libticktrace.a: $(LIB_OBJECTS)
	@echo '  AR  $@'
	@$(CC) -r -nostdlib $^ -o $(O)/obj/libticktrace.o
	@$(OBJCOPY) --localize-hidden $(O)/obj/libticktrace.o
	@rm -f $@ && $(AR) rcs $@ $(O)/obj/libticktrace.o

clean:
	rm -rf $(O)

include $(wildcard mk/*.mk)
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
