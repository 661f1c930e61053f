# shellcheck shell=sh disable=SC2086 # the flags are lists of words
# Usage: versus.sh ROUNDS SECONDS. opbox and perf take turns on the same running workload.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1 seconds=$2

for _ in $(seq "$rounds"); do
	for mode in plain fp table; do
		start_workload $mode
		measure opbox.$mode opbox record -e cpu-clock -F 4000 $opbox_flags -p "$pid" \
			--duration "$seconds" -o profile
		measure perf.$mode perf record -e cpu-clock -F 4000 $perf_flags -p "$pid" \
			-o perf.data -- sleep "$seconds"
		stop_workloads
		describe_profile opbox.$mode
		figure perf.$mode size "$(wc -c <perf.data)"
		if [ $mode != plain ]; then
			measure opbox.report-$mode opbox report -i profile --format folded >stacks
			measure perf.report-$mode perf report -i perf.data --stdio --no-children \
				--no-inline -g folded,0 >/dev/null
			figure opbox.$mode whole-stacks "$(awk '{ all += $NF }
				/;main;level0;.*;leaf / { whole += $NF } END { print whole / all }' stacks)"
		fi
		rm -f profile* perf.data*
	done
	measure opbox.record-true opbox record -o profile -- true
	measure perf.record-true perf record -o perf.data -- true
	for _ in 1 2 3 4 5; do
		measure opbox.count-true opbox count -- true
		measure perf.count-true perf stat -- true
	done
done
