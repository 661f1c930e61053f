# Builds musl into SYSROOT. scripts/deps runs this in an empty directory.

# musl's older allocator is half the size of the newer one.
install:
	$(SOURCES)/musl/configure --target=$(TRIPLET) --prefix=$(SYSROOT) --disable-shared \
		--disable-wrapper --disable-warnings --with-malloc=oldmalloc CROSS_COMPILE=$(TRIPLET)- \
		CC='$(TRIPLET)-gcc $(ISA_FLAGS)' CFLAGS='-Os -fno-pie -fno-stack-protector'
	$(MAKE) install SRC_DIRS='$$(addprefix $$(srcdir)/,$(DIRECTORIES) src/malloc/$$(MALLOC_DIR) crt)'

# Complex numbers and password hashing take long to compile, and nothing here uses them.
DIRECTORIES := $(filter-out src/complex src/crypt,$(patsubst $(SOURCES)/musl/%,%,$(wildcard $(SOURCES)/musl/src/*)))
