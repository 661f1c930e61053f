"""Names that need a kernel of our own: its symbols, modules, chroots and namespaces."""

import re

import pytest
from support import lab
from support.builds import build_workload
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.slow

SCRIPT = r"""
record() { name=$1; shift; opbox record -e cpu-clock -o /out/$name "$@" >/dev/null 2>&1; }
show() { step $1 opbox report --format json -i /out/${2:-$1}; }
zeros="dd if=/dev/zero of=/dev/null bs=64k"

record module -- hasher
show module

record vectors -- mapper 500 tls
show vectors

mkdir -p /jail/bin && cp /bin/inside /jail/bin/outside
record chroot -- chroot /jail /bin/outside 300 linger
show chroot
record namespace -- unshare -m sh -c \
    'mount --bind /bin/inside /bin/outside && exec outside 300 linger'
show namespace

opbox record -e cpu-clock -o /out/killed \
    -- sh -c "echo \$\$ >/dd.pid; $zeros count=1000; exec sleep 600" 2>/dev/null &
for second in $(seq 120); do grep -qs arm_clear_user /out/killed && break; sleep 1; done
kill -9 $! $(cat /dd.pid)
show killed
step archive opbox archive -i /out/killed -o /out/kept

compiler anon list hot close wait run 60000 </dev/null >/compiler.out &
until [ "$(wc -l </compiler.out)" = 2 ]; do sleep 0.1; done
date -s @1900000000 >/dev/null
record stepped -p $! --duration 0.3
kill $!
show stepped

echo 2 >/proc/sys/kernel/kptr_restrict
record hidden -g -- $zeros count=3000
show killed-hidden killed
step addresses opbox annotate --format json -i /out/module keccakf_round
echo 0 >/proc/sys/kernel/kptr_restrict
show hidden
"""


@pytest.fixture(scope="module")
def board():
    files = lab.programs("armv7", "hasher", "mapper", "compiler") | {
        name: build_workload("named", "armv7", f"-O1 -DHOT={name}")
        for name in ("inside", "outside")
    }
    return lab.boot("a15", SCRIPT, files, icount=True, modules=["sha3_generic", "algif_hash"])


def hottest(report, image):
    return next(row["symbol"] for row in report["rows"] if row["image"] == image)


def kernel_names(report):
    return {row["symbol"] for row in report["rows"] if row["image"] == "[kernel]"}


def test_a_module_and_its_function(board):
    assert hottest(board["module"].json(), "[sha3_generic]") == "keccakf_round"


def test_another_machine_uses_the_saved_names(board, opbox):
    there = board["module"].json()["rows"]
    here = opbox.report("-i", board.save("module", opbox.dir))["rows"]
    assert [r for r in here if r["image"][0] == "["] == [r for r in there if r["image"][0] == "["]


def test_the_arm_helper_page(board):
    assert hottest(board["vectors"].json(), "[vectors]") == "__kuser_get_tls"


@pytest.mark.parametrize("step", ["chroot", "namespace"])
def test_the_file_that_the_target_sees(board, step):
    assert hottest(board[step].json(), "/bin/outside") == "inside"


def test_after_a_kill_another_machine_has_the_kernel_s_names(board, opbox):
    there = kernel_names(board["killed"].json())
    assert "arm_clear_user" in there
    assert "arm_clear_user" in kernel_names(opbox.report("-i", board.save("killed", opbox.dir)))
    board["archive"].ok()
    (names,) = (name for name in board.files if name.startswith("kept/kallsyms-"))
    board.save(names, opbox.dir)
    assert kernel_names(opbox.report("-i", "killed", "--symfs", ".")) == there


def test_a_jit_map_outlives_a_step_of_the_clock(board):
    assert shares(board["stepped"].json())["hot"] > 80


def test_hidden_kernel_is_one_unnamed_bucket(board, opbox):
    report = board["hidden"].json()
    assert "kernel-hidden" in finding_codes(report)
    assert kernel_names(report) == {None} and shares(report, "image")["[kernel]"] > 30
    folded = opbox.run("report", "-i", board.save("hidden", opbox.dir), "--format", "folded").stdout
    assert "[kernel];[kernel]" not in folded
    assert "arm_clear_user" in kernel_names(board["killed-hidden"].json())


def test_kernel_addresses_are_never_shown(board):
    (function,) = board["addresses"].json()["functions"]
    assert all(re.fullmatch("0x.{1,4}", row["address"]) for row in function["instructions"])
