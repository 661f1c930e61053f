"""opreport's layouts, to the column, on profiles whose every count is known."""

import re
import xml.etree.ElementTree as ElementTree

import pytest
from support.builds import ROOT, build_seam, check_run
from support.fabricate import Event, Profile

pytestmark = pytest.mark.needs("APPLET_OPREPORT")

STEAM, KERNEL = "/lib/libsteam.so", "[kernel]"
CYCLES = Event("cycles", 0, 100000)
RULE = "-" * 79
HEADER = re.compile(
    r"CPU: ARM Cortex-A9, speed 1000 MHz \(estimated\)\n"
    r"Counted CPU_CYCLES events \(.+\) with a unit mask of 0x00 \(No unit mask\) count 100000\n"
)


@pytest.fixture
def opbox(make_opbox, config):
    return make_opbox(config=config, sanitized=True)


def save(opbox, profile, settings="--separate=lib,kernel", session="current"):
    path = opbox.dir / "oprofile_data/samples" / session / "profile.opbox"
    path.parent.mkdir(parents=True, exist_ok=True)
    check_run(
        [build_seam("offsets", sanitized=True), "set-settings", "--", profile.write(path), settings]
    )


def kitchen():
    profile = Profile(events=[CYCLES]).add("boil", 900, "kettle")
    profile.add([(STEAM, "hiss")], 50, "kettle", tid=11, cpu=1)
    return profile.add([""], 50, "toaster", pid=20)


def body(opbox, *words):
    text = opbox.run("opreport", *words).stdout
    assert HEADER.match(text), text
    return HEADER.sub("", text).splitlines()


def bare(opbox, *words):
    return opbox.run("opreport", "-n", *words).stdout.splitlines()


def symbols(opbox, *words):
    return [line.split()[-1] for line in bare(opbox, "-l", *words)]


def xml(opbox, *words):
    opbox.run("opreport", "--xml", "-o", "out.xml", *words)
    schema = ROOT / "applets/oprofile/opreport.xsd"
    check_run(["xmllint", "--noout", "--schema", schema, opbox.dir / "out.xml"])
    return ElementTree.parse(opbox.dir / "out.xml").getroot()


def test_summary(opbox):
    save(opbox, kitchen())
    heads = ["CPU_CYCLES:100000|", "  samples|      %|", "-" * 18]
    assert body(opbox) == [
        *heads,
        "      950 95.0000 kettle",
        *(f"\t{head}" for head in heads),
        "\t      900 94.7368 kettle",
        "\t       50  5.2632 libsteam.so",
        "       50  5.0000 toaster",
    ]
    assert f"\t       50  5.0000 {STEAM}" in bare(opbox, "-%f")
    assert bare(opbox, "-x") == ["      900 94.7368 kettle", "       50  5.2632 toaster"]
    assert f"Using {opbox.dir}/oprofile_data/samples/ for" in opbox.run("opreport").stderr


def test_libraries_stand_alone_unless_separated(opbox):
    alone = [
        "      900 90.0000 kettle",
        "       50  5.0000 libsteam.so",
        "       50  5.0000 toaster",
    ]
    save(opbox, kitchen())
    assert bare(opbox, "--merge=lib") == alone
    save(opbox, kitchen(), "--separate=none")
    assert bare(opbox) == alone


@pytest.mark.parametrize(
    "separate, wanted",
    [("none", ["boil"]), ("lib", ["boil", "hiss"]), ("kernel", ["boil", "hiss", "vfs_read"])],
)
def test_an_application_holds_only_what_was_separated(opbox, separate, wanted):
    save(opbox, kitchen().add([(KERNEL, "vfs_read")], 9, "kettle"), f"--separate={separate}")
    assert symbols(opbox, "kettle") == wanted
    rest = {"hiss", "vfs_read", "/bin/toaster"} - set(wanted)
    assert set(symbols(opbox, "image-exclude:kettle")) == rest


def test_samples_of_different_counts_are_weighted(opbox):
    save(opbox, Profile(events=[CYCLES]).add("often", 1000), session="old")
    save(opbox, Profile(events=[Event("cycles", 0, 1000000)]).add("seldom", 300))
    done = opbox.run("opreport", "-l", "session:old,current")
    assert done.stdout.splitlines()[-2:] == ["975      75.0000  seldom", "325      25.0000  often"]
    assert "count 307692\n" in done.stdout and "different counts" in done.stderr


def test_places_for_binaries_that_do_not_exist(opbox):
    save(opbox, kitchen())
    assert "warning: cannot use --image-path /gone" in opbox.run("opreport", "-p", "/gone,.").stderr
    assert "--root /gone" in opbox.run("opreport", "-R", "/gone", status=1).stderr


def test_symbol_columns_depend_on_the_data(opbox):
    save(opbox, kitchen())
    assert body(opbox, "-l") == [
        "samples  %        image name               app name                 symbol name",
        "900      90.0000  kettle                   kettle                   boil",
        "50        5.0000  libsteam.so              kettle                   hiss",
        "50        5.0000  toaster                  toaster                  /bin/toaster",
    ]
    assert body(opbox, "-l", "-x", "kettle") == [
        "samples  %        symbol name",
        "900      100.000  boil",
    ]
    assert body(opbox, "-la", "kettle") == [
        "samples  cum. samples  %        cum. %     image name               symbol name",
        "900      900           94.7368  94.7368    kettle                   boil",
        "50       950            5.2632  100.000    libsteam.so              hiss",
    ]


def test_choosing_and_sorting_symbols(opbox):
    save(opbox, kitchen())
    assert symbols(opbox, "-s", "symbol") == ["/bin/toaster", "boil", "hiss"]
    assert symbols(opbox, "-r") == ["/bin/toaster", "hiss", "boil"]
    assert bare(opbox, "-l", "-t", "6")[0].startswith("900      90.0000 ")
    assert symbols(opbox, "--thresh=6") == ["boil"]
    assert bare(opbox, "-i", "hiss")[0].startswith("50       100.000 ")
    assert symbols(opbox, "-e", "boil,hiss") == ["/bin/toaster"]


@pytest.mark.parametrize(
    "words, wanted",
    [
        ("/bin/toaster", ["/bin/toaster"]),
        ("libsteam*", ["hiss"]),
        ("image:kettle lib-image:*.so", ["hiss"]),
        ("image-exclude:kettle", ["/bin/toaster"]),
        ("tgid:10", ["boil", "hiss"]),
        ("tid:11,20", ["hiss", "/bin/toaster"]),
        ("cpu:1 event:CPU_CYCLES count:100000 unit-mask:all", ["hiss"]),
    ],
)
def test_specifications(opbox, words, wanted):
    save(opbox, kitchen())
    assert symbols(opbox, *words.split()) == wanted


def test_percentages_and_demangling(opbox):
    save(opbox, Profile(events=[CYCLES]).add("_Z4boili", 10**7).add("rare", 95).add("once", 1))
    assert bare(opbox, "-l") == [
        "10000000 99.9990  boil(int)",
        "95       9.5e-04  rare",
        "1        1.0e-05  once",
    ]
    assert symbols(opbox, "-D", "none", "-i", "_Z4boili") == ["_Z4boili"]


def test_a_column_for_each_event_cpu_or_thread(opbox):
    save(opbox, kitchen(), "--separate=cpu")
    assert body(opbox)[:3] == [
        "Samples on CPU 0",
        "Samples on CPU 1",
        f"{'cpu:0|':>18}{'cpu:1|':>18}",
    ]
    assert "        0       0        50 100.000 libsteam.so" in bare(opbox)
    save(opbox, kitchen(), "--separate=all")
    assert "--merge" in opbox.run("opreport", status=1).stderr
    assert body(opbox, "-m", "cpu")[1] == "Processes with a thread ID of 11"
    assert body(opbox, "-m", "cpu,tid")[1] == "Processes with a thread group ID of 20"
    events = [Event("l1d_cache_refill", 0, 500000), CYCLES]
    save(opbox, Profile(events=events).add("miss", 7).add("boil", 9, event=1))
    assert "CPU_CYCLES:100000|L1D_CACHE_REFI...|" in opbox.run("opreport").stdout
    assert bare(opbox, "-l")[0] == "9        100.000  0              0  boil"
    assert symbols(opbox, "event:L1D_CACHE_REFILL") == ["miss"]


def test_the_header_names_the_event_that_took_over(opbox):
    events = [Event("cycles", 0, 100000, seconds=0.1), Event(seconds=0.9)]
    save(opbox, Profile(events=events).add("early", 5).add("late", 900, event=1))
    text = opbox.run("opreport", "-l", "event:CPU_CYCLES").stdout
    assert "Counted CPU_CLOCK" in text and "CPU_CYCLES" not in text and "late" in text
    save(opbox, kitchen(), "--timer")
    assert "interrupt\n" in opbox.run("opreport").stdout.split("Profiling through timer ")[1]


def test_kernel_names(opbox):
    profile = Profile(events=[CYCLES]).add([(KERNEL, "vfs_read")], 9).add([(KERNEL, "")], 1)
    save(opbox, profile)
    assert bare(opbox, "-lf")[0] == f"9        90.0000  {'/proc/kallsyms':25}vfs_read"
    assert not re.search(r"kallsyms +/proc/kallsyms|no-vmlinux", "\n".join(bare(opbox, "-c")))
    save(opbox, profile, "--no-vmlinux")
    assert bare(opbox, "-l") == [f"10       100.000  {'no-vmlinux':25}/no-vmlinux"]
    save(opbox, profile, r"--vmlinux=/my\ build/kernel.elf")
    assert "/my build/kernel.elf " in bare(opbox, "-lf", "kernel.elf")[0]


def test_call_graph_depth(opbox):
    for depth, blocks in (1, {"boil", "heat"}), (2, {"boil", "heat", "main"}):
        save(opbox, Profile(events=[CYCLES]).add("start main heat boil", 9), f"--callgraph={depth}")
        assert {row.split()[-1] for row in bare(opbox, "-c") if row[0].isdigit()} == blocks


def test_call_graph(opbox):
    save(opbox, Profile(events=[CYCLES]).add("main boil", 900).add("main", 100))
    assert body(opbox, "-c") == [
        "samples  %        symbol name",
        RULE,
        "  900      100.000  main",
        "900      90.0000  boil",
        "  900      100.000  boil [self]",
        RULE,
        "100      10.0000  main",
        "  900      90.0000  boil",
        "  100      10.0000  main [self]",
        RULE,
    ]


def test_call_graph_has_the_layout_that_its_readers_parse(opbox):
    profile = Profile(events=[CYCLES]).add([("[cut]", ""), "walk", "walk", "walk", "leaf"], 10)
    save(opbox, profile.add(["main", ("/my lib/a.so", "operator new(int)"), "leaf"], 30))
    head, rule, *lines = body(opbox, "-cgf")
    assert re.split(" {2,}", head) == ["samples", "%", "linenr info", "image name", "symbol name"]
    row = re.compile(r"( *)(\d+) +\S+ +\(no location information\) +(\S+) +(.*?)( \[self\])?")
    blocks, arcs, owner = set(), {}, None
    for line in lines:
        if line == RULE:
            owner = None
            continue
        indent, samples, image, name, is_self = row.fullmatch(line).groups()
        if not indent:
            blocks.add(owner := name)
        elif owner and not is_self:
            arcs[owner, name] = int(samples)
    assert blocks == {"main", "walk", "leaf", "operator new(int)"}
    assert arcs == {
        ("walk", "walk"): 10,
        ("walk", "leaf"): 10,
        ("main", "operator new(int)"): 30,
        ("operator new(int)", "leaf"): 30,
    }


def test_sessions_and_comparison(opbox):
    save(opbox, Profile(events=[CYCLES]).add("boil", 50).add("gone", 50), session="old")
    save(opbox, Profile(events=[CYCLES]).add("boil", 150).add("new", 50))
    assert bare(opbox, "-l", "session:old,current")[0] == "200      66.6667  boil"
    assert symbols(opbox, "session:old,current", "session-exclude:cur*") == ["boil", "gone"]
    assert body(opbox, "-l", "{", "session:old", "}", "{", "}") == [
        "samples  %        diff %    symbol name",
        "150      75.0000  +50.0000  boil",
        "50       25.0000  +++       new",
        "0              0  ---       gone",
    ]


def test_xml(opbox):
    odd = 'a<b>&"c"\x01'
    save(opbox, kitchen().add(["main", (STEAM, odd)], 5, "kettle"))
    root = xml(opbox, "--debug-info", "--symbols", "--long-filenames")
    assert (root.get("cputype"), root.get("processor")) == ("arm", "armv7-ca9")
    kettle = root.find("binary[@name='/bin/kettle']")
    assert kettle.findtext("count") == "955" and kettle.findtext("module/count") == "55"
    names = {data.get("id"): data.get("name") for data in root.iter("symboldata")}
    assert names[kettle.find("symbol").get("idref")] == "boil"
    assert 'a<b>&"c"\\x01' in names.values()
    graph = xml(opbox, "--debug-info", "--symbols", "--callgraph", "--long-filenames")
    assert graph.find(f".//callees/module[@name='{STEAM}']/symbol").findtext("count") == "5"
    assert graph.find(".//callees/symbol[@self='true']") is not None
    save(opbox, kitchen(), "--separate=all")
    root = xml(opbox)
    assert [each.get("cpu") for each in root.iter("class")] == ["0", "1"]
    assert root.find("process[@pid='10']/thread[@tid='11']/module").get("name") == STEAM


@pytest.mark.parametrize(
    "words",
    [
        "-c -d",
        "-X -a",
        "-X -%",
        "-c { } { }",
        "-x -m lib",
        "-t 101",
        "-s size",
        "-m x",
        "-D x",
        "{",
    ],
)
def test_refusals(opbox, words):
    done = opbox.run("opreport", *words.split(), status=1)
    assert done.stderr.count("\n") == 1 and not done.stdout


def test_nothing_to_show(opbox):
    session = opbox.dir / "oprofile_data/samples/current"
    session.mkdir(parents=True)
    assert "opreport error: No sample found" in opbox.run("opreport", status=1).stderr
    (session / "{root}").mkdir()
    assert "OProfile's own sample files" in opbox.run("opreport", status=1).stderr
    save(opbox, kitchen())
    for words in (["nothing"], ["-i", "nothing"]):
        assert "error: no sample files found" in opbox.run("opreport", *words, status=1).stderr
    assert opbox.run("opreport", "-v").stdout.startswith("opreport: oprofile 1.")
    assert "--symbols" in opbox.run("opreport", "-?").stdout
