# shellcheck shell=sh disable=SC2086 # the flags are lists of words
# The cost of one more sample without its time, from the difference between a short and a long
# recording; and whether any sample is lost at 20 kHz on every CPU.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"

for mode in plain table; do
	start_workload $mode
	# Naming a stray kernel sample costs a pass over kallsyms, once, which would swamp the figure.
	set -- opbox record --timeline 0 -e cpu-clock:u $opbox_flags -p "$pid" -o profile
	for length in short=2 long=20; do
		measure "$mode.${length%=*}" "$@" -F 4000 --duration "${length#*=}"
		describe_profile "$mode.${length%=*}"
	done
	for length in short=3 long=6; do
		name=$mode.counted-${length%=*}
		valgrind -q --tool=callgrind --callgrind-out-file=counts "$@" -F 2000 \
			--duration "${length#*=}"
		figure "$name" instructions "$(sed -n 's/^summary: //p' counts)"
		describe_profile "$name"
	done
	stop_workloads
done

pids=
for _ in $(seq "$(nproc)"); do
	start_workload fp
	pids=${pids:+$pids,}$pid
done
measure fast opbox record -e cpu-clock -F 20000 $opbox_flags -p "$pids" --duration 5 -o profile
describe_profile fast
