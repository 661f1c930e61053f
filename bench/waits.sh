# shellcheck shell=sh
# Usage: waits.sh ROUNDS. What --off-cpu costs a program that switches at times, and one that does
# nothing else.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1

# Root would watch every wake of the machine. Another user may not be able to reach the build.
if [ "$(id -u)" = 0 ]; then
	for file in opbox measure paths-table waiter; do
		cp "$(command -v $file)" .
	done
	cp "$0" "${0%/*}/common.sh" .
	chown -R 65534 .
	PATH=$PWD:$PATH exec setpriv --reuid 65534 --regid 65534 --clear-groups \
		--inh-caps +perfmon,+syslog --ambient-caps +perfmon,+syslog sh ./waits.sh "$@"
fi

# perf is spared the disk, which it would fill at full speed.
perf_record() {
	perf record -q -e context-switches -c 1 --call-graph dwarf -o /dev/null "$@"
}

for _ in $(seq $((3 * rounds))); do
	start_workload table pace 2000
	for turn in $(shuf -e alone opbox perf); do
		case $turn in
		alone) sleep 2.5 & ;;
		opbox) opbox record --off-cpu -p "$pid" --duration 2.5 -o profile & ;;
		perf) perf_record -p "$pid" -- sleep 2.5 & ;;
		esac
		profiler=$!
		sleep 0.8
		measure "$turn.calm" sleep 1.5
		wait $profiler
	done
	stop_workloads
done

# On one CPU no turn waits for another CPU to wake.
set -- taskset -c 0 waiter pingpong 2 1000
for _ in $(seq "$rounds"); do
	"$@" | sed 's/^/alone.pingpong /' >>figures
	perf_record -- "$@" | sed 's/^/perf.pingpong /' >>figures
	measure opbox.pingpong opbox record --off-cpu -o profile -- "$@" >own
	sed 's/^/opbox.pingpong /' own >>figures
	describe_profile opbox.pingpong
	opbox report -i profile --children -t waiter --format json >report.json
	for name in ask_little ask_much; do
		figure opbox.pingpong "seen-$name" \
			"$(grep "\"$name\"" report.json | json_number total_seconds)"
	done
done
