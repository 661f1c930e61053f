"""A collector on a board without a real-time clock, and targets that come and go."""

import pytest
from support import lab
from support.opbox import finding_codes

pytestmark = pytest.mark.slow

CLOCK = """
split 600 &
busy=$!
export OPBOX_SESSION_DIR=/tmp/example
date -s @10
opbox start --rotate 15m -p $busy
sleep 0.5
date -s 2026-12-29
opbox mark synchronised
opbox dump
step since opbox report --since 5m --by time --format json
opbox stop
step status opbox status --format json

export OPBOX_SESSION_DIR=/tmp/series
date -s @10
opbox start --rotate 1 --keep 3 -p $busy
await() { until [ -e /tmp/series/series-00000$1.opbox ]; do sleep 0.1; done; }
await 1; date -s 2037-01-01
await 2; date -s 2001-01-01
await 4; date -s 2026-12-29
opbox stop
for file in /tmp/series/series-* /tmp/series/current.opbox; do
    step ${file##*/} opbox report -i $file --format json
done
step series opbox report --since 5m --format json
"""


@pytest.fixture(scope="module")
def clock():
    return lab.boot("a53", CLOCK, lab.programs("aarch64", "split"), icount=True)


def test_a_run_that_began_in_1970_is_found_by_the_corrected_clock(clock):
    corrected, report = 1798502400, clock["since"].ok().json()
    assert report["samples"] and corrected - 60 < report["start"] < corrected
    (mark,) = report["marks"]
    assert corrected - 0.1 < report["start"] + mark["start"] < corrected + 10
    assert corrected < clock["status"].json()["ended_at"] < corrected + 60


def test_steps_of_the_clock_upset_no_series(clock):
    names = sorted(name[:-7] for name in clock.files if name.endswith(".opbox.status"))
    numbers = [int(name[7:13]) for name in names[1:]]
    assert numbers == list(range(numbers[0], numbers[0] + 3)) and numbers[0] >= 2
    files = [clock[name].ok().json() for name in names]
    assert all(0.9 < each["seconds"] < 10 for each in files[1:])
    assert clock["series"].ok().json()["samples"] == sum(each["samples"] for each in files)


DRIVER = """
insmod /lib/modules/oprofile.ko
cp /bin/family /tmp/service
step daemon opbox record --source oprofile -- family orphan 300
step daemon-report opbox report --format json

opbox start --source oprofile -p service --follow
for i in 1 2; do /tmp/service spin 400 & echo $! >>/out/pids; wait $!; family spin 100; done
step stop opbox stop
step followed opbox report --by process --format json
"""


@pytest.mark.long
def test_the_old_driver_follows_a_daemon_and_a_name():
    board = lab.boot("a15-oprofile", DRIVER, lab.programs("armv7", "family"), icount=True)
    assert board["daemon"].ok() and board["stop"].ok()
    top = board["daemon-report"].json()["rows"][0]
    assert top["symbol"] == "first" and top["samples"] > 150
    followed = board["followed"].json()
    assert {row["pid"] for row in followed["rows"]} == set(map(int, board.text("pids").split()))
    assert all(row["samples"] > 200 for row in followed["rows"])
    assert "program-hidden" not in finding_codes(followed)
