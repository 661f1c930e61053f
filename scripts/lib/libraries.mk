# Builds the parts of libelf, libdw, zlib, libiberty, liblzma and libzstd that opbox links, into SYSROOT.
# scripts/deps runs this in an empty directory. The libraries' own configure scripts would take
# longer than the compiling, and would build much that is never linked.

CC := $(SYSROOT)/bin/cc
AR := $(TRIPLET)-gcc-ar
CFLAGS := -Os $(file <$(SYSROOT)/size-flags) -flto -ffat-lto-objects -w -DNDEBUG -D_GNU_SOURCE -ffunction-sections -fdata-sections \
	-fno-stack-protector -fno-unwind-tables -fno-asynchronous-unwind-tables -ffile-prefix-map=$(SOURCES)/=

objects = $(patsubst $(SOURCES)/%.c,%.o,$(wildcard $(addprefix $(SOURCES)/$1/,$2)))

libelf.a: $(call objects,elfutils,libelf/*.c)
libdw.a: libdw-stubs.o $(call objects,elfutils,libdw/*.c lib/next_prime.c lib/crc32.c libdwelf/dwelf_dwarf_gnu_debugaltlink.c \
	libdwelf/dwelf_scn_gnu_compressed_size.c)
libz.a: $(call objects,zlib,adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c \
	trees.c uncompr.c zutil.c)
libiberty.a: $(call objects,libiberty/libiberty,cp-demangle.c d-demangle.c rust-demangle.c safe-ctype.c)
liblzma.a: $(call objects,xz-utils/src/liblzma,check/check.c check/crc32_small.c check/crc64_small.c \
	lz/lz_decoder.c lzma/lzma_decoder.c lzma/lzma2_decoder.c \
	$(addprefix common/,common.c block_decoder.c block_header_decoder.c block_util.c \
	filter_common.c filter_decoder.c filter_flags_decoder.c index_hash.c stream_buffer_decoder.c \
	stream_decoder.c stream_flags_common.c stream_flags_decoder.c vli_decoder.c vli_size.c))
libzstd.a: $(call objects,libzstd/lib,decompress/*.c \
	$(addprefix common/,entropy_common.c error_private.c fse_decompress.c xxhash.c zstd_common.c))

elfutils/%.o: CFLAGS += -DHAVE_CONFIG_H -DBUILDING_ELFUTILS -I$(RECIPES)/include -I$(SOURCES)/zlib \
	$(addprefix -I$(SOURCES)/elfutils/,lib libelf libdw libebl libdwelf)
zlib/%.o: CFLAGS += -DHAVE_UNISTD_H -DDYNAMIC_CRC_TABLE -DZ_TESTW=4 -DZ_TESTN=1
libiberty/%.o: CFLAGS += -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H -DHAVE_ALLOCA_H \
	-I$(SOURCES)/libiberty/include
xz-utils/%.o: CFLAGS += -DHAVE_CONFIG_H -I$(RECIPES)/include -I$(SOURCES)/xz-utils/src/common \
	$(addprefix -I$(SOURCES)/xz-utils/src/liblzma/,api common check lz rangecoder lzma delta simple)
libzstd/%.o: CFLAGS += -DHUF_FORCE_DECOMPRESS_X1 -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTD_NO_INLINE \
	-DZSTD_STRIP_ERROR_STRINGS -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0

vpath %.c $(SOURCES) $(RECIPES)/include
%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

%.a:
	$(AR) rcsD $@ $^

headers = install -D -m 644 -t $(SYSROOT)/include/$1 $(addprefix $(SOURCES)/$2/,$3)

.DEFAULT_GOAL := install
install: libelf.a libdw.a libz.a libiberty.a liblzma.a libzstd.a
	$(call headers,.,elfutils/libelf,libelf.h gelf.h)
	$(call headers,.,elfutils/libdw,dwarf.h)
	$(call headers,elfutils,elfutils/libdw,libdw.h)
	$(call headers,.,zlib,zlib.h zconf.h)
	$(call headers,libiberty,libiberty/include,demangle.h libiberty.h ansidecl.h)
	$(call headers,.,xz-utils/src/liblzma/api,lzma.h)
	$(call headers,lzma,xz-utils/src/liblzma/api,lzma/*.h)
	$(call headers,.,libzstd/lib,zstd.h)
	install -m 644 -t $(SYSROOT)/lib $^
