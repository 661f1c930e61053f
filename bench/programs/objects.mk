# What make -j2 builds with gcc: the C programs of these measurements, several times over.
bench := $(dir $(lastword $(MAKEFILE_LIST)))..
sources := $(wildcard $(bench)/*.c)

all: O1 O2 O3 Os

O%:
	for source in $(sources); do gcc -$@ -c -o $@.o $$source; done
