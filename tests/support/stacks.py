"""Judges recorded stacks of tests/workloads/deep.c against the calls in its source."""

import os
import re
from collections import Counter

from support.builds import BUILD, HOST, ROOT, check_run

CUT = "[cut]"
LEVELS = "".join(f"level{n};" for n in range(1, 15))
UNNAMED = r"([^;]*\+0x[0-9a-f]+|\[(?!cut)[^;]*\])"  # in a stripped library, or without a symbol

# The C libraries' own functions, glibc's and musl's, by where they can be.
START = rf"((_start|_start_c|_*libc_start_\w+|{UNNAMED});){{1,3}}main;"
THREAD = rf"((_*clone3?|_*thread_start|start|start_thread|{UNNAMED});){{1,2}}"
SORT = (
    rf"(_*qsort(_r)?|msort_with_tmp[.\w]*|sift|trinkle|cycle|shl|shr|pntz|wrapper_cmp|{UNNAMED});"
)
MEMCPY = (
    r"_*mem(p?cpy|move|set)\w*|\w+_aligned\d*|less_than_\d+_left|partial_word_tail|_wordcopy\w+"
)
STUB = r"[^;]*@plt|__\w+_from_(thumb|arm)"  # the linker's
HELPER = rf"({MEMCPY}|{STUB}|__aeabi\w+|__\w+[sd][fi]\d?|_*sysconf|free|{UNNAMED});"
SEND = r"raise|gsignal|_*pthread_kill[.\w]*|__libc_do_syscall|__restore_sigs|__syscall[.\w]*"
RAISE = rf"(({SEND}|{UNNAMED});){{1,4}}"
TRAMPOLINE = r"([^;]*(restore|sigreturn|vdso)[^;]*|" + UNNAMED + ");"

# Every stack is a start, then some of the levels, then what the last of them calls.
BELOW_SORT_KEYS = rf"({SORT})*(compare;(scramble;)?)?({HELPER})*"
PARTS = {
    "sort": START + "run;",
    "thread": THREAD + "run;",
    "signal": START + "interrupted;" + RAISE + TRAMPOLINE + "handler;run;",
}


def build_goroutine(arch=HOST):
    program = BUILD / "workloads" / f"goroutine-{arch}"
    go_arch = {"x86_64": "amd64", "aarch64": "arm64", "armv7": "arm"}[arch]
    env = os.environ | {"GOARCH": go_arch, "GOCACHE": str(BUILD / "go-cache"), "CGO_ENABLED": "0"}
    check_run(["go", "build", "-o", program, ROOT / "tests/workloads/goroutine.go"], env=env)
    return program


def folded(text):
    """Samples by stack, each a tuple of names without the process's."""
    stacks = Counter()
    for line in text.splitlines():
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";")[1:])] += int(count)
    return stacks


def share(stacks, pattern):
    """The part of the samples whose folded stacks match."""
    assert stacks.total() >= 30, stacks
    matching = (n for frames, n in stacks.items() if re.search(pattern, ";".join(frames)))
    return sum(matching) / stacks.total()


def is_own(name):
    return re.fullmatch(r"run|level\d+|sort_keys|compare|scramble", name) is not None


def is_true_tail(frames):
    """Whether these can be the innermost frames of a stack, from `run` or below it."""
    text = "".join(f"{name};" for name in frames)
    calls = f"run;{LEVELS}sort_keys;"
    own = re.match(r"((run|level\d+|sort_keys);)*", text).group()
    rest = text[len(own) :]
    if not own or own.endswith("sort_keys;"):
        return calls.endswith(own) and (
            bool(re.fullmatch(BELOW_SORT_KEYS, rest)) or rest == "scramble;" and not own
        )
    return f";{own}" in f";{calls}" and bool(re.fullmatch(f"({HELPER})*", rest))


def judge(frames, mode):
    """right, cut (and true as far as it goes), wrong, or other: outside the measured loop."""
    # The signal that ends the run, and the dynamic linker on the first call of a function.
    if re.search("sigreturn|restore|^stop$", frames[-1]) or any("_dl_" in name for name in frames):
        return "other"
    if frames[0] == CUT:
        is_library = [re.fullmatch(f"{SORT}|{HELPER}", f"{name};") for name in frames[1:]]
        if not any(map(is_own, frames)) and not all(is_library):
            return "other"
        inner = frames[frames.index("run") :] if "run" in frames else frames[1:]
        return "cut" if not any(map(is_own, inner)) or is_true_tail(inner) else "wrong"
    if "run" not in frames:
        return "wrong" if any(map(is_own, frames)) else "other"
    split = frames.index("run")
    start = "".join(f"{name};" for name in frames[: split + 1])
    return "right" if re.fullmatch(PARTS[mode], start) and is_true_tail(frames[split:]) else "wrong"


class Score:
    """Of a folded report of `deep SECONDS MODE`, recorded in user mode only."""

    def __init__(self, text, mode="sort"):
        self.stacks = {verdict: Counter() for verdict in ("right", "cut", "wrong", "other")}
        for frames, count in folded(text).items():
            self.stacks[judge(frames, mode)][frames] = count
        self.right, self.cut, self.wrong, self.other = (s.total() for s in self.stacks.values())
        self.total = self.right + self.cut + self.wrong

    def __repr__(self):
        lines = [f"{self.right} right, {self.cut} cut, {self.wrong} wrong, {self.other} other"]
        for verdict in ("wrong", "cut", "other"):
            for frames, count in self.stacks[verdict].most_common(3):
                lines.append(f"{verdict} {count}: {';'.join(frames).replace(LEVELS, '...;')}")
        return "\n".join(lines)

    def check(self, right_percent, least=30):
        assert self.total >= least, self
        # A sample can fall in a helper that this file does not know, or on one of the few
        # instructions where the compiler's own table is off.
        assert self.wrong <= 1 + self.total // 500, self
        assert 100 * self.right >= right_percent * self.total, self
