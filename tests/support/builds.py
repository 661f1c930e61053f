"""Builds, on demand, the binaries that tests run. Each is built at most once in a run."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPBOX_TEST_BUILD", ROOT / "build"))
CACHE = Path(
    os.environ.get("OPBOX_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opbox")
)
HOST = subprocess.check_output([ROOT / "scripts/lib/host-arch"], text=True).strip()
CONFIGS = ("tiny", "default", "android", "full")
EMULATORS = {
    "x86_64": ["qemu-x86_64"],
    "aarch64": ["qemu-aarch64", "-cpu", "cortex-a53"],
    "armv7": ["qemu-arm", "-cpu", "cortex-a9"],
    "armv5": ["qemu-arm", "-cpu", "arm926"],
    "riscv64": ["qemu-riscv64"],
    "mips": ["qemu-mips", "-cpu", "24Kc"],
    "mipsel": ["qemu-mipsel", "-cpu", "24Kc"],
}
ARCHES = tuple(EMULATORS)
UNIT_TESTS = sorted(path.stem for path in (ROOT / "tests/unit").glob("*.c"))


def emulator(arch):
    """The words to put before a program for `arch` to run it on this machine."""
    return [] if arch == HOST else EMULATORS[arch]


def check_run(command, **options):
    """Runs a tool and returns its output; a failure shows all that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def locked(directory):
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@functools.cache
def build_target(target, config="full", arch=HOST):
    directory = BUILD / f"{arch}-{config}"
    make = ["make", "-s", "-C", ROOT, f"O={os.path.relpath(directory, ROOT)}", f"ARCH={arch}"]
    with locked(directory):
        check_run([*make, f"{config}_defconfig", os.path.relpath(directory / target, ROOT)])
    return directory / target


def build_opbox(config="full", arch=HOST, sanitized=False):
    """The real static binary, or with `sanitized` the same code under ASan and UBSan."""
    return build_target("san/opbox" if sanitized else "opbox", config, arch)


def build_seam(name, config="full", arch=HOST, sanitized=False):
    """An opbox with tests/seam/NAME.c linked in."""
    return build_target(f"{'san' if sanitized else 'static'}/seam/{name}/opbox", config, arch)


def build_unit(name, arch=None):
    """tests/unit/NAME.c: sanitized for this machine, or static for `arch`."""
    return build_target(f"{'static' if arch else 'san'}/unit/{name}", "full", arch or HOST)


def musl_cc(arch=HOST):
    """The compiler that scripts/deps prepared; it links statically."""
    return str(CACHE / arch / "bin/cc")


def binutil(name, arch=HOST):
    """The command for a tool such as gcc, strip or objdump for `arch`."""
    return (CACHE / arch / "cross-prefix").read_text().strip() + name


def build_workload(name, arch=HOST, flags="-O2 -g -fno-omit-frame-pointer", cc=None, output=None):
    """Compiles tests/workloads/NAME.c (or NAME, if it has a suffix).

    By default it is static, on musl. `cc="gcc"` gives a dynamic program on Debian's glibc.
    """
    source = ROOT / "tests/workloads" / (name if Path(name).suffix else f"{name}.c")
    flags = shlex.split(flags) if isinstance(flags, str) else list(flags)
    command = [*shlex.split(cc or musl_cc(arch)), "-D_GNU_SOURCE=", f"-I{ROOT}", source, *flags]
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    digest = hashlib.sha256(repr(command).encode() + b"".join(map(Path.read_bytes, inputs)))
    program = BUILD / "workloads" / digest.hexdigest()[:16] / (output or source.stem)
    with locked(program.parent):
        if not program.exists():
            check_run([*command, "-o", program.with_name("new")])
            program.with_name("new").rename(program)
    return program
