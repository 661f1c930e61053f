# shellcheck shell=sh
# Starts each measuring script. They run on the host and in the guest's BusyBox, in an empty
# directory, and leave lines of "NAME KEY VALUE" in the file "figures".
set -eu
export HOME="$PWD" OPBOX_SESSION_DIR="$PWD/session"
workloads=
trap stop_workloads EXIT

figure() {
	echo "$*" >>figures
}

# start_workload MODE [ARGUMENT...]: also sets pid, and the flags of both profilers for the mode.
# shellcheck disable=SC2034
start_workload() {
	case $1 in
	plain) program=paths-fp opbox_flags='' perf_flags='' ;;
	fp) program=paths-fp opbox_flags='-g --unwind fp' perf_flags='--call-graph fp' ;;
	table) program=paths-table opbox_flags='-g --unwind table' perf_flags='--call-graph dwarf' ;;
	esac
	shift
	$program "$@" &
	pid=$!
	workloads="$workloads $pid"
	sleep 0.2
}

stop_workloads() {
	for each in $workloads; do
		kill "$each"
		wait "$each" 2>/dev/null || true
	done
	workloads=
}

# json_number KEY: the first number with that key, or a word that fails the tables.
json_number() {
	awk -v key="\"$1\": *" '!seen && match($0, key) { seen = 1; value = substr($0, RSTART + RLENGTH) }
		END { print seen ? value + 0 : "missing" }'
}

# describe_profile NAME: notes the size of the file "profile", its samples and its losses.
describe_profile() {
	figure "$1" size "$(wc -c <profile)"
	opbox report -i profile --by image --format json >report.json
	for key in samples lost; do
		figure "$1" "$key" "$(json_number $key <report.json)"
	done
}
