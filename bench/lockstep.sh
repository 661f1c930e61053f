# shellcheck shell=sh
# Usage: lockstep.sh ROUNDS PERIOD_US... The share of a function that runs in step with a timer, by
# the program's own measure and by each profiler's.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
rounds=$1
shift

# share COUNT-FIELD NAME-FIELD: burst's percentage of the program's two functions.
share() {
	awk -F '[ ;]+' -v count="$1" -v name="$2" '{ seen[$name] += $count }
		END { print 100 * seen["burst"] / (seen["burst"] + seen["rest"]) }'
}

for _ in $(seq "$rounds"); do
	for period; do
		opbox record -e cpu-clock -F 1000 -o profile -- lockstep "$period" 3 >own
		figure "opbox.$period" truth "$(json_number burst <own)"
		figure "opbox.$period" seen "$(opbox report -i profile --format folded | share 3 2)"

		perf record -e cpu-clock -F 1000 -o perf.data -- lockstep "$period" 3 >own
		figure "perf.$period" truth "$(json_number burst <own)"
		figure "perf.$period" seen "$(perf report -q -F sample,sym | share 2 4)"
	done
done
