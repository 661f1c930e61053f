"""A small dex file from Debian's smali, and where Debian's dexdump finds its methods."""

import functools
import re

from support.builds import BUILD, check_run, locked

CLASSES = {
    "com/example/Main": ["static main", "onDraw"],
    "com/example/ui/List$Row": ["static <clinit>", "bind", "measure"],
    "Plain": ["größe"],
}


@functools.cache
def build_dex():
    """Its path, and by each method's name the offset of its last instruction, in hex."""
    directory = BUILD / "dex"
    with locked(directory):
        for index, (name, methods) in enumerate(CLASSES.items()):
            text = f".class L{name};\n.super Ljava/lang/Object;\n.field a:I\n.field static b:I\n"
            for method in methods:
                kind = "constructor " if "<" in method else ""
                text += (
                    f".method {kind}{method}()V\n.locals 0\nnop\nnop\nreturn-void\n.end method\n"
                )
            (directory / f"{index}.smali").write_text(text)
        check_run(
            ["smali", "assemble", "-o", directory / "classes.dex", *directory.glob("*.smali")]
        )
        dump = check_run(["dexdump", "-d", directory / "classes.dex"])
    found = re.findall(r"\|\[\w+\] (\S+):\(\)V.*?^(\w+): 0e00", dump, re.S | re.M)
    assert len(found) == sum(map(len, CLASSES.values()))
    return directory / "classes.dex", dict(found)
