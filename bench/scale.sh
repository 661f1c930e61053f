# shellcheck shell=sh
# The cost of ten times the threads, processes, mappings and symbols, with 1,024 descriptors.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
# shellcheck disable=SC3045 # dash and BusyBox both have it
ulimit -S -n 1024

# record_crowd NAME KIND COUNT
record_crowd() {
	rm -f ready
	mkfifo ready
	crowd "$2" "$3" >ready &
	read -r _ <ready
	measure "$1" opbox record -e cpu-clock -F 4000 -p $! -o profile
	wait $!
	describe_profile "$1"
}

# report_symbols NAME COUNT: on a program that runs through all of its functions.
report_symbols() {
	awk -v count="$2" 'BEGIN {
		print "__asm__(\".text\\nfirst:\\n\""
		for (i = 0; i < count; i++)
			printf "\".type f%d, %%function\\nf%d: nop; nop; nop; nop\\n.size f%d, .-f%d\\n\"\n", i, i, i, i
		print "\"ret\"); void first(void);"
		print "int main(void) { for (int i = 0; i < 2000; i++) first(); }"
	}' | gcc -x c -o symbols -
	opbox record -e cpu-clock -F 4000 -o profile -- ./symbols
	measure "$1" opbox report -i profile >/dev/null
}

for case in threads=2000 processes=50000 mappings=50000; do
	record_crowd "${case%=*}.few" "${case%=*}" $((${case#*=} / 10))
	record_crowd "${case%=*}.many" "${case%=*}" "${case#*=}"
done
report_symbols symbols.few 50000
report_symbols symbols.many 500000
