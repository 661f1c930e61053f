"""Reading a profile on a board with little memory never costs the application its life."""

import random
import re

import pytest
from support import lab
from support.fabricate import Profile

pytestmark = pytest.mark.slow

ADVICE = "copy the profile to a host and report there"
LARGE_STACKS = 24000
LARGE_DEPTH = 32
SPARE_MIB = 4
APPLICATION_MIB = 16

# Reports from a pipe, and shows the limits that hold while it waits for the rest.
LIMITS = """
mkfifo -m 666 pipe
"$@" opbox report -i pipe >/dev/null &
exec 3>pipe
cat /proc/$(pidof opbox)/oom_score_adj /proc/$(pidof opbox)/limits
cat /small >&3
exec 3>&-
rm pipe
wait $!
"""
WITH_MEMINFO = """
printf '%s: %s kB\\n' "$@" >meminfo
mount --bind meminfo /proc/meminfo
sh /limits
umount /proc/meminfo
"""
IN_GROUP = 'echo $$ >/sys/fs/cgroup/$1/cgroup.procs && shift && exec "$@"'

SCRIPT = f"""
available() {{ awk '/MemAvailable/ {{ print int($2 / 1024) }}' /proc/meminfo; }}
large="opbox report -i /large --format folded"
chmod 644 /small /large

step roomy sh -c "$large | wc -l"
step lean sh -c "ulimit -v {LARGE_STACKS * LARGE_DEPTH * 16 // 1024}; opbox report -i /large"
step user sh /limits as-user
step lower sh -c "ulimit -v 3000; $large"
step command opbox record -o p -- \\
    sh -c 'ulimit -v; cat /proc/$$/oom_score_adj /proc/$PPID/oom_score_adj'
step linux-3.0 sh /with-meminfo MemFree 4096 Cached 65536 \\
    'Active(anon)' 1 'Active(file)' 4096 'Inactive(file)' 8192
step linux-2.6.22 sh /with-meminfo MemFree 4096 Buffers 8192 Cached 16384 SwapCached 65536
if opbox --list | grep -q annotate; then
    opbox record -o p -- split 0.2
    printf '#!/bin/sh\\nulimit -v >/out/tool\\n' >/bin/objdump
    chmod +x /bin/objdump
    opbox annotate -i p large
fi

mount -t tmpfs none /sys/fs/cgroup
if [ "$(cat /cgroup-version)" = 1 ]; then
    group=memory/box limit=limit_in_bytes
    mkdir /sys/fs/cgroup/memory
    mount -t cgroup -o memory none /sys/fs/cgroup/memory
else
    group=box limit=max
    mount -t cgroup2 none /sys/fs/cgroup
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
fi
mkdir -p /sys/fs/cgroup/$group/inner
echo {SPARE_MIB}M >/sys/fs/cgroup/$group/memory.$limit
step cgroup sh /in-group $group/inner $large
step cgroup.small sh /in-group $group/inner opbox report -i /small

mkfifo unread
exec 4<>unread
dd if=/dev/zero of=unread bs={APPLICATION_MIB}M count=1 &
application=$!
head -c 1 <&4 >/dev/null
mount -t tmpfs -o size=100% none /mnt
dd if=/dev/zero of=/mnt/ballast bs=1M count=$(($(available) - {SPARE_MIB}))
step tight $large
step tight.small opbox report -i /small
step tight.file opbox report -i /wordy -o /mnt/out.folded
step tight.files ls -A /mnt
step tight.redirected sh -c 'opbox report -i /wordy --format folded >/mnt/out'
rm /mnt/out
step application grep VmRSS /proc/$application/status
step kills grep oom_kill /proc/vmstat
"""


def wandering(stacks, depth, prefix="f"):
    chance, profile = random.Random(1), Profile()
    for _ in range(stacks):
        profile.add([f"{prefix}{chance.randrange(50)}" for _ in range(depth)], 1)
    return profile


@pytest.fixture(scope="module", params=["tiny", "full"])
def config(request):
    return request.param


@pytest.fixture(scope="module")
def board(config, tmp_path_factory):
    directory = tmp_path_factory.mktemp("profiles")
    files = lab.programs("armv7", "split", config=config) | {
        "/small": wandering(200, 5).write(directory / "small"),
        "/large": wandering(LARGE_STACKS, LARGE_DEPTH).write(directory / "large"),
        # Little to hold, but 32 MB as folded stacks.
        "/wordy": wandering(1000, 16, prefix="f" * 2000).write(directory / "wordy"),
        "/limits": LIMITS,
        "/with-meminfo": WITH_MEMINFO,
        "/in-group": IN_GROUP,
        "/cgroup-version": "1" if config == "tiny" else "2",
    }
    return lab.boot("a15", SCRIPT, files, memory=128, icount=True, append="cma=0")


def assert_refused(step):
    assert (step.returncode, step.stdout) == (1, "")
    assert ADVICE in step.stderr


def address_space_mib(step):
    return int(re.search(r"Max address space +(\d+)", step.ok().stdout)[1]) / 2**20


def test_with_room_the_large_profile_is_reported(board):
    assert int(board["roomy"].ok().stdout) == LARGE_STACKS


def test_a_table_needs_under_16_bytes_a_frame(board):
    assert f"Samples: {LARGE_STACKS} " in board["lean"].ok().stdout


def test_without_room_it_is_refused_and_a_small_one_is_not(board):
    assert_refused(board["tight"])
    assert "Samples: 200 " in board["tight.small"].ok().stdout


def test_nothing_is_killed(board):
    assert int(board["application"].ok().stdout.split()[1]) >= APPLICATION_MIB * 1024
    assert board["kills"].stdout.split() == ["oom_kill", "0"]


def test_output_does_not_fill_a_file_system_in_memory(board):
    for step in board["tight.file"], board["tight.redirected"]:
        assert step.returncode == 1
        assert "choose another place" in step.stderr
    assert board["tight.files"].stdout.split() == ["ballast"]


def test_the_limit_of_a_parent_cgroup_counts(board):
    assert_refused(board["cgroup"])
    assert "Samples: 200 " in board["cgroup.small"].ok().stdout


def test_an_ordinary_user_is_limited_and_first_to_be_killed(board):
    assert address_space_mib(board["user"]) < 128
    assert board["user"].stdout.split()[0] == "1000"


def test_a_lower_limit_stays(board):
    assert_refused(board["lower"])


@pytest.mark.parametrize("kernel", ["linux-3.0", "linux-2.6.22"])
def test_an_imitated_old_meminfo_gives_three_quarters_of_16_mib(board, kernel):
    """Beside what the program has mapped when it starts."""
    assert 12 < address_space_mib(board[kernel]) < 14


def test_a_collector_a_command_and_a_tool_are_not_limited(board, config):
    assert board["command"].ok().stdout.split() == ["unlimited", "0", "0"]
    assert config == "tiny" or board.text("tool") == "unlimited\n"
