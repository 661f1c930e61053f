# Most MIPS routers have no FPU, but Debian's libgcc for MIPS is built for one. This puts into
# SYSROOT a libgcc without FPU instructions: gcc's integer routines, and the software floating
# point that gcc's own soft-float builds take from glibc. scripts/deps runs it in an empty directory.

CC := $(SYSROOT)/bin/cc
CFLAGS := -Os -w -D_LIBC -I$(SOURCES)/glibc -I$(SOURCES)/glibc/sysdeps/mips/mips32 \
	-D'strong_alias(old,new)=__typeof__(old) new __attribute__((alias(\#old)))'
gcc_file = $(shell $(TRIPLET)-gcc -print-file-name=$1)

operations := add%f3 sub%f3 mul%f3 div%f3 neg%f2 eq%f2 ge%f2 le%f2 unord%f2 fix%fsi fix%fdi \
	fixuns%fsi fixuns%fdi floatsi%f floatdi%f floatunsi%f floatundi%f
floating := $(addsuffix .o,$(subst %,s,$(operations)) $(subst %,d,$(operations)) extendsfdf2 truncdfsf2)
integer := $(patsubst %,_%.o,divdi3 moddi3 udivdi3 umoddi3 divmoddi4 udivmoddi4 muldi3 negdi2 \
	ashldi3 ashrdi3 lshrdi3 cmpdi2 ucmpdi2 bswapsi2 bswapdi2 clz clzsi2 clzdi2 ctzsi2 ctzdi2 \
	ffssi2 ffsdi2 popcount_tab popcountsi2 popcountdi2 paritysi2 paritydi2)
# MIPS16 code calls these for its atomic operations.
integer += $(filter sync_%_1.o sync_%_4.o sync_synchronize.o,$(shell $(TRIPLET)-ar t $(call gcc_file,libgcc.a)))
startup := crtbeginT.o crtend.o

# These objects touch no FPU register, but are labelled as hard-float all the same.
drop_label = $(TRIPLET)-objcopy -R .gnu.attributes -R .MIPS.abiflags

install: $(floating) $(integer) $(startup)
	$(TRIPLET)-ar rcsD libgcc.a $(floating) $(integer)
	$(TRIPLET)-ar rcsD libgcc_eh.a
	install -m 644 -t $(SYSROOT)/lib libgcc.a libgcc_eh.a $(startup)

$(floating): %.o: $(SOURCES)/glibc/soft-fp/%.c
	$(CC) $(CFLAGS) -c -o $@ $<

$(integer):
	$(TRIPLET)-ar x $(call gcc_file,libgcc.a) $@
	$(drop_label) $@

$(startup):
	$(drop_label) $(call gcc_file,$@) $@
