# shellcheck shell=sh disable=SC2086 # the flags are lists of words
# Usage: timeline.sh ROUNDS. What it costs to keep the times of samples, against keeping none.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1

# User code only: the pass over kallsyms, which both would pay, would hide the difference.
record() {
	name=$1
	shift
	measure "$name" opbox record -e cpu-clock:u $opbox_flags -p "$pid" -o profile "$@"
	describe_profile "$name"
}

for mode in plain table; do
	start_workload $mode
	for _ in $(seq "$rounds"); do
		record $mode.timed -F 4000 --duration 3
		record $mode.untimed -F 4000 --duration 3 --timeline 0
	done
	stop_workloads
done

# At this rate the default timeline is full within the first third.
start_workload fp
rm profile
record full.timed -F 20000 --duration 62 &
for third in first second last; do
	for _ in $(seq 40); do
		sleep 0.5
		figure "full.$third" size "$(wc -c <profile)"
	done
done
wait $!
record full.untimed -F 20000 --duration 62 --timeline 0
