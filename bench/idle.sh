# shellcheck shell=sh
# How often a system-wide collector wakes and writes on an idle machine. Runs in the guest only.
# shellcheck source=bench/common.sh
. "${0%/*}/common.sh"
seconds=10

opbox start
collector=$(opbox status --format json | sed -n 's/.*"pid": *\([0-9]*\).*/\1/p')
sleep 3
cat "/proc/$collector/status" "/proc/$collector/io" >before
sleep $seconds
cat "/proc/$collector/status" "/proc/$collector/io" >after
opbox stop

rate() {
	awk -v key="$1:" -v seconds=$seconds '$1 == key { change = $2 - change }
		END { print change / seconds }' before after
}
figure idle wakes "$(rate voluntary_ctxt_switches)"
figure idle written "$(rate wchar)"
