# shellcheck shell=sh
# Three profilers take turns on one workload, each unwinding by its tables. Runs in a guest only,
# since samply refuses the usual perf_event_paranoid.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
seconds=5

echo 1 >/proc/sys/kernel/perf_event_paranoid
start_workload table
measure opbox opbox record -e cpu-clock -F 1000 -g -p "$pid" --duration $seconds -o profile
figure opbox size "$(wc -c <profile)"
measure perf perf record -e cpu-clock -F 1000 --call-graph dwarf -p "$pid" -o perf.data -- \
	sleep $seconds
figure perf size "$(wc -c <perf.data)"
# BusyBox's timeout becomes the command, so the rings are found in the process that is measured.
measure samply timeout -s INT $seconds samply record --save-only -r 1000 -p "$pid" -o profile.json.gz
figure samply size "$(wc -c <profile.json.gz)"
