# shellcheck shell=sh
# Usage: sleeper.sh ROUNDS PERIOD_US... The CPU use of a thread that sleeps on a periodic timer, by
# its own CPU clock and by each system-wide tool. Runs in a guest with one CPU only.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1 seconds=3
shift

# note TOOL PERCENT
note() {
	figure "$1.$period" truth "$(json_number cpu_percent <own)"
	figure "$1.$period" seen "$2"
}

for _ in $(seq "$rounds"); do
	for period; do
		opbox record -a -e cpu-clock -F 1000 -o profile -- lockstep "$period" $seconds sleep >own
		note opbox "$(opbox report -i profile --by thread --format json |
			grep '"thread": *"lockstep"' | json_number cpu_percent | sed s/missing/0/)"

		perf record -a -B -e cpu-clock -F 1000 -o perf.data -- lockstep "$period" $seconds sleep >own
		note perf "$(perf script -F comm | awk -v seconds=$seconds '$1 == "lockstep" { seen++ }
			END { print seen / seconds / 10 }')"

		head -n 1 /proc/stat >ticks
		lockstep "$period" $seconds sleep >own
		head -n 1 /proc/stat >>ticks
		note stat "$(awk -v seconds=$seconds '{ busy = $2 + $3 + $4 + $7 + $8 - busy }
			END { print busy / seconds }' ticks)"
	done
done
