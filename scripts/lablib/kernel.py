"""A board's kernel image, device trees and modules."""

import hashlib
import lzma
import re
import struct
import subprocess
import tarfile
import zlib
from pathlib import Path

from .boards import Board
from .debian import Archive
from .host import ROOT, LabError, cached, run


def tree(board: Board) -> Path:
    """All that the kernel's package holds, or its builder made."""
    if not board.kernel_builder:
        return Archive(board.suite, board.debian_arch).tree(board.kernel)
    builder = ROOT / board.kernel_builder
    digest = hashlib.sha256(builder.read_bytes()).hexdigest()[:12]
    return cached(f"{builder.name}-{digest}", lambda into: run(builder, into))


def find(board: Board, name: str) -> Path:
    """The first file of the kernel's tree that matches a glob."""
    for path in tree(board).rglob(name):
        return path
    raise LabError(f"the kernel of {board.name} has no {name}")


def _packaged_image(deb: Path) -> bytes:
    # The image comes first, so most of the package need not be decompressed.
    with subprocess.Popen(
        ["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as unpack, tarfile.open(fileobj=unpack.stdout, mode="r|") as files:
        for member in files:
            if member.name.startswith("./boot/vmlinu") and (file := files.extractfile(member)):
                return file.read()
    raise LabError(f"{deb} holds no kernel")


def _uimage(zimage: bytes, address: int) -> bytes:
    """Decompress an ARM zImage, which takes a guest seconds, and say where it must be loaded."""
    for match in re.finditer(b"\xfd7zXZ\0\0", zimage):
        try:
            data = lzma.LZMADecompressor().decompress(zimage[match.start() :])
        except lzma.LZMAError:
            continue
        linux_arm_kernel_uncompressed = bytes([5, 2, 2, 0])
        fields = struct.pack(">5I", 0, len(data), address, address, zlib.crc32(data))
        fields += linux_arm_kernel_uncompressed + bytes(32)
        magic = struct.pack(">I", 0x27051956)
        return magic + struct.pack(">I", zlib.crc32(magic + bytes(4) + fields)) + fields + data
    raise LabError("load_address needs a zImage that is compressed with xz")


def image(board: Board) -> Path:
    """The file for QEMU's -kernel."""
    if board.kernel_builder:
        return find(board, "vmlinuz")
    archive = Archive(board.suite, board.debian_arch)

    def extract(into: Path) -> None:
        data = _packaged_image(archive.debs(board.kernel)[0])
        if board.load_address:
            data = _uimage(data, board.load_address)
        (into / "image").write_bytes(data)

    return cached(f"{archive.name(board.kernel)}.at-{board.load_address:x}", extract) / "image"


def modules(board: Board, wanted: list[str]) -> dict[str, bytes]:
    """The named modules and those they need, in an order in which they load."""
    found: dict[str, bytes] = {}
    for name in wanted:
        path = find(board, re.sub("[-_]", "[-_]", name) + ".ko*")
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        needs = re.search(rb"depends=([\w,-]+)\0", data)
        if needs:
            found |= modules(board, needs[1].decode().split(","))
        found[name.replace("-", "_")] = data
    return found
