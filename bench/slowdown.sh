# shellcheck shell=sh disable=SC2086 # the flags are lists of words
# Usage: slowdown.sh ROUNDS. The pace of the workload alone, under opbox and under perf.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1

alone() {
	sleep 3
}

under_opbox() {
	opbox record -e cpu-clock -F 4000 $opbox_flags -p "$pid" --duration 3 -o profile
}

under_perf() {
	perf record -e cpu-clock -F 4000 $perf_flags -p "$pid" -o perf.data -- sleep 3
}

for _ in $(seq "$rounds"); do
	for mode in plain fp table; do
		start_workload $mode pace
		for turn in $(shuf -e alone under_opbox under_perf); do
			$turn &
			profiler=$!
			sleep 0.8
			measure "$turn.$mode" sleep 2
			wait $profiler
			rm -f profile* perf.data*
		done
		stop_workloads
	done
done
