"""Checks the rules that opbox infers from instructions against a compiler's own tables."""

import re
import tempfile
from collections import Counter

from support.builds import binutil, build_seam, check_run

INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t(\S+)\s*(.*)$", re.MULTILINE)
CALL = re.compile(r"call|blx?|blr|jalr?|bal")
PADDING = re.compile(r"nop.*|xchg|data16|cs|\..*")


def instructions(program, arch):
    """Each instruction's address, plus 1 for Thumb, and whether a call returns to it."""
    listing = check_run([binutil("objdump", arch), "-d", "-z", program])
    found, in_delay_slot = [], False
    for address, code, name, _ in INSTRUCTION.findall(listing):
        thumb = arch.startswith("arm") and len(code.split()[0]) == 4
        start, size = int(address, 16) + thumb, len(code.replace(" ", "")) // 2
        if not PADDING.fullmatch(name) and not in_delay_slot:
            found.append((start, False))
        in_delay_slot = arch.startswith("mips") and name[0] in "bj" and name != "break"
        if CALL.fullmatch(name) and arch != "x86_64":
            found.append((start + size + 4 * in_delay_slot, True))
        elif name == "call":
            found.append((start + size, True))
    return found


def compare(program, arch, every=1, frame_pointers=False):
    """The verdict for each (address, is a return address) that the program's tables cover."""
    with tempfile.NamedTemporaryFile("w") as listing:
        listing.writelines(f"{a:x} {int(c)}\n" for a, c in instructions(program, arch)[::every])
        listing.flush()
        command = [build_seam("compare_rules"), "compare-rules", program, listing.name]
        lines = check_run(command + ["fp"] * frame_pointers).splitlines()
    return {(int(a, 16), c == "1"): verdict for a, c, verdict in map(str.split, lines)}


def tally(verdicts, callers):
    return Counter(verdict for (_, is_caller), verdict in verdicts.items() if is_caller == callers)
