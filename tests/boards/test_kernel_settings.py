"""Permissions, limits, modules and 32-bit programs, which need a kernel of our own to change."""

import re

import pytest
from support import lab
from support.builds import build_opbox, build_workload
from support.health import PROFILE, check_profile, finding
from support.opbox import finding_codes

pytestmark = pytest.mark.slow

SCRIPT = f"""{PROFILE}
dd="dd if=/dev/urandom of=/dev/null bs=64k count=48"
profile compat -- split32 1.2
step personality linux32 opbox record -g -o /tmp/personality -- split 0.5
step personality.report opbox report -i /tmp/personality --format folded
step native32 opbox32 record -o /out/native32.opbox -- split32 1.2
step native32.report opbox32 report -i /out/native32.opbox --format json
step kernel32 opbox32 record -o /tmp/kernel32 -- $dd
step kernel32.report opbox32 report -i /tmp/kernel32 --format json

echo lz4 >/sys/block/zram0/comp_algorithm
echo 16M >/sys/block/zram0/disksize
profile module -- sh -c 'for i in 1 2 3 4; do dd if=/bin/busybox of=/dev/zram0 conv=fsync; done'
grep -F '[lz4_compress]' /proc/kallsyms >/out/module.symbols

AS=as-user
step forbidden as-user opbox record --source perf -o /tmp/p -- true
step forbidden.doctor as-user opbox doctor --format json
sysctl -w kernel.perf_event_paranoid=2
profile user -- split 1.2
step user.system as-user opbox record --source perf -a -o /tmp/p -- true
step user.kernel as-user opbox record -e cycles:k -o /tmp/p -- true
ulimit -l 0
sysctl -w kernel.perf_event_mlock_kb=24
profile small-rings -- split 1.2
sysctl -w kernel.perf_event_mlock_kb=0
step no-rings as-user opbox record --source perf -o /tmp/p -- true
sysctl -w kernel.perf_event_mlock_kb=516

AS=
sysctl -w kernel.kptr_restrict=2
profile restricted -- $dd
step restricted.doctor opbox doctor --format json
sysctl -w kernel.perf_event_paranoid=1
touch /tmp/secret; chmod 600 /tmp/secret; mount --bind /tmp/secret /proc/sys/kernel/kptr_restrict
AS=as-user; profile unreadable -- $dd; AS=
step unreadable.doctor as-user opbox doctor --format json
sysctl -w kernel.perf_event_max_sample_rate=500
profile limited -F 4000 -- split 2
profile limited-clock -F 4000 -e cpu-clock -- split 2
sysctl -w kernel.perf_event_max_sample_rate=1000
profile limited-idle -a -e cpu-clock -- lockstep 20000 2 sleep
"""


@pytest.fixture(scope="module")
def board():
    files = lab.programs("aarch64", "split", "lockstep") | {
        "opbox32": build_opbox(arch="armv7"),
        "split32": build_workload("split", "armv7"),
    }
    return lab.boot("a53", SCRIPT, files, icount=True, modules=["lz4", "zram"])


@pytest.mark.parametrize("opbox_for", ["compat", "native32"])
def test_32_bit_programs_on_a_64_bit_kernel(board, opbox_for):
    assert check_profile(board, opbox_for)["event"] == "cycles"


def test_a_32_bit_personality_costs_no_stacks(board):
    stacks = [line.rsplit(" ", 1) for line in board["personality.report"].stdout.splitlines()]
    whole = sum(int(count) for stack, count in stacks if ";main;" in stack)
    assert whole > 0.9 * sum(int(count) for _, count in stacks)


def test_a_32_bit_opbox_names_a_64_bit_kernel(board):
    assert "chacha" in board["kernel32.report"].json()["rows"][0]["symbol"]


def test_a_module_is_named_here_and_on_the_host(board, opbox):
    there = opbox.report("-i", board.save("module.opbox", opbox.dir))
    for report in board["module.report"].json(), there:
        row = next(row for row in report["rows"] if "lz4_compress" in row["image"])
        assert row["percent"] > 10
        assert f" {row['symbol']}\t" in board.text("module.symbols")


def test_paranoid_3_is_named_and_the_event_is_not_blamed(board):
    assert board["forbidden"].returncode == 1
    assert "perf_event_paranoid is 3" in board["forbidden"].stderr
    assert "cycles" not in board["forbidden"].stderr
    checkup = board["forbidden.doctor"].ok().json()
    assert checkup["source"] == "poll"
    assert "perf_event_paranoid is 3" in finding(checkup, "polled")["advice"]


def test_paranoid_2_leaves_out_the_kernel_and_says_so(board):
    report = check_profile(board, "user")
    assert finding(report, "kernel-hidden")["severity"] == "note"
    for refused in "user.system", "user.kernel":
        assert board[refused].returncode == 1
        assert "perf_event_paranoid is 2" in board[refused].stderr


def test_rings_shrink_to_the_locked_memory_limit(board):
    assert check_profile(board, "small-rings")["event"].startswith("cycles")
    assert board["no-rings"].returncode == 1
    assert "perf_event_mlock_kb" in board["no-rings"].stderr
    assert "ulimit -l" in board["no-rings"].stderr


def test_hidden_kernel_addresses_give_one_unnamed_row(board):
    report = board["restricted.report"].json()
    assert report["rows"][0]["symbol"] is None
    assert report["rows"][0]["percent"] > 90
    for document in report, board["restricted.doctor"].json():
        assert "kptr_restrict" in "".join(finding(document, "kernel-hidden").values())


@pytest.mark.parametrize("step", ["unreadable.report", "unreadable.doctor"])
def test_no_value_is_made_up_for_a_setting_that_cannot_be_read(board, step):
    assert "kptr_restrict is unknown" in finding(board[step].json(), "kernel-hidden")["message"]


@pytest.mark.parametrize("name", ["limited", "limited-clock"])
def test_a_rate_above_the_kernels_limit_is_lowered(board, name):
    report = check_profile(board, name)
    warnings = [f for f in report["findings"] if f["severity"] == "warning"]
    assert [f["code"] for f in warnings] == ["throttled"]
    assert re.search("4000 Hz .* 500 Hz", warnings[0]["message"])
    # Periods vary about the mean, and at the limit the kernel holds back the shorter ones.
    assert 350 < report["samples"] / board[name].json()["seconds"] < 550
    assert "rate-mismatch" not in finding_codes(report)


def test_work_that_wakes_a_throttled_cpu_is_not_missed_in_silence(board):
    assert finding(board["limited-idle.report"].json(), "throttled")["severity"] == "warning"
