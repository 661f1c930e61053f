# shellcheck shell=sh
# Usage: slow_core.sh ROUNDS. A system-wide recording with stacks, beside many short processes.
# Runs in a guest with -icount only.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1

# record NAME [OPTION...]
record() {
	name=$1
	shift
	# The command runs for as long as the sampling, and reads the scheduler's account of its parent.
	# shellcheck disable=SC2016
	measure "$name" opbox record -a -g -o profile "$@" -- sh -c '
		for wait in "sleep 3" :; do
			read -r ran_ns _ </proc/$PPID/schedstat
			read -r uptime _ </proc/uptime
			echo $ran_ns $uptime
			$wait
		done' >clocks
	figure "$name" percent "$(awk '{ ran_ns = $1 - ran_ns; passed = $2 - passed }
		END { print ran_ns / passed / 1e7 }' clocks)"
	describe_profile "$name"
	figure "$name" overhead "$(json_number overhead_percent <report.json)"
}

while :; do ls -lR /proc/sys >/dev/null 2>&1 || true; done &
workloads=$!
for _ in $(seq "$rounds"); do
	record fixed -F 1000
	record default
done
