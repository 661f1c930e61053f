"""The build system: configuration, and out-of-tree, parallel and incremental builds."""

import pytest
from support.builds import HOST, musl_cc


def test_plain_make_builds_the_default_config(bare_tree):
    bare_tree.make()
    assert "CONFIG_PRESET_DEFAULT=y" in (bare_tree.path / "build/.config").read_text()
    assert bare_tree.output() == "first -"


def test_parallel_out_of_tree_build_leaves_the_tree_alone(bare_tree, tmp_path):
    before = set(bare_tree.path.rglob("*"))
    bare_tree.make("-j8", f"O={tmp_path}/a/b/", "full_defconfig", "all")
    assert bare_tree.output(tmp_path / "a/b") == "first extra"
    assert set(bare_tree.path.rglob("*")) == before


def test_nothing_is_rebuilt_without_a_change(bare_tree):
    assert "LINK" in bare_tree.make("full_defconfig", "all")
    assert "build/" not in bare_tree.make("full_defconfig", "all")


def test_each_kind_of_change_is_rebuilt(bare_tree):
    bare_tree.make("full_defconfig", "all")
    bare_tree.write("core/base/word.h", '#ifndef WORD\n#define WORD "second"\n#endif\n')
    assert "extra.o" not in bare_tree.make()
    assert bare_tree.output() == "second extra"

    bare_tree.make("-j8", "tiny_defconfig", "all")
    assert bare_tree.output() == "second -"

    bare_tree.write("core/base/new.c", 'const char extra[] = "new";\n')
    bare_tree.make()
    assert bare_tree.output() == "second new"

    (bare_tree.path / "core/base/new.c").unlink()
    bare_tree.make()
    assert bare_tree.output() == "second -"

    bare_tree.make("CFLAGS=-DWORD='\"third\"'")
    assert bare_tree.output() == "third -"


def test_an_edited_config_is_followed(bare_tree):
    bare_tree.make("tiny_defconfig", "all")
    config = bare_tree.path / "build/.config"
    off, on = "# CONFIG_FEATURE_EXTRA is not set", "CONFIG_FEATURE_EXTRA=y"
    config.write_text(config.read_text().replace(off, on))
    bare_tree.make()
    assert bare_tree.output() == "first extra"


def test_savedefconfig_round_trip(bare_tree):
    lines = "CONFIG_PRESET_FULL=y\n# CONFIG_FEATURE_EXTRA is not set\n"
    bare_tree.write("configs/mine_defconfig", lines)
    bare_tree.make("mine_defconfig", "savedefconfig")
    assert (bare_tree.path / "build/defconfig").read_text() == lines
    bare_tree.make("O=other", "DEFCONFIG=build/defconfig", "defconfig", "all")
    assert bare_tree.output("other") == "first -"


def test_a_defconfig_may_be_typed_loosely(bare_tree):
    text = "\ufeff# mine\r\n\r\n  CONFIG_PRESET_FULL=y \r\nCONFIG_FEATURE_EXTRA=n"
    bare_tree.write("configs/mine_defconfig", text)
    bare_tree.make("mine_defconfig", "all")
    assert "CONFIG_PRESET_FULL=y" in (bare_tree.path / "build/.config").read_text()
    assert bare_tree.output() == "first -"


@pytest.mark.parametrize(
    "line",
    [
        "CONFIG_FEATURE_EXTRAS=y",
        "CONFIG_FEATURE_ARM_ONLY=y",
        "CONFIG_FEATURE_EXTRA=maybe",
        "FEATURE_EXTRA=y",
        "# CONFIG_FEATURE_EXTRAS is not set",
    ],
)
def test_a_dropped_defconfig_line_is_an_error(bare_tree, line):
    bare_tree.make("tiny_defconfig")
    before = (bare_tree.path / "build/.config").read_text()
    bare_tree.write("configs/bad_defconfig", f"CONFIG_PRESET_FULL=y\n{line}\n")
    message = bare_tree.make("bad_defconfig", "all", status=2)
    assert f'bad_defconfig:2: Kconfig dropped "{line}"' in message
    assert (bare_tree.path / "build/.config").read_text() == before


def test_a_missing_defconfig_changes_nothing(bare_tree):
    bare_tree.make("tiny_defconfig")
    assert "nowhere" in bare_tree.make("DEFCONFIG=nowhere", "defconfig", status=2)
    assert "CONFIG_PRESET_TINY=y" in (bare_tree.path / "build/.config").read_text()


def test_the_tree_and_a_defconfig_may_have_blanks_in_their_paths(bare_tree):
    bare_tree.path = bare_tree.path.rename(bare_tree.path.with_name("my tree"))
    bare_tree.write("my config", "CONFIG_PRESET_FULL=y\n")
    bare_tree.make("DEFCONFIG=my config", "defconfig", "all")
    assert bare_tree.output() == "first extra"


@pytest.mark.parametrize("directory", ["core copy", "", "/"])
def test_clean_refuses_a_directory_that_would_remove_other_files(bare_tree, directory):
    assert "without blanks" in bare_tree.make("--dry-run", f"O={directory}", "clean", status=2)


def test_mistakes_name_the_next_step(bare_tree, tmp_path):
    assert "tiny_defconfig" in bare_tree.make("small_defconfig", status=2)
    assert "aarch64" in bare_tree.make("ARCH=arm64", status=2)
    assert f"scripts/deps {HOST}" in bare_tree.make(f"OPBOX_CACHE={tmp_path}/none", status=2)
    assert "does not run" in bare_tree.make("CC=false", status=2)


@pytest.mark.slow
def test_a_build_directory_remembers_its_isa(bare_tree):
    bare_tree.write("configs/arm_defconfig", "CONFIG_FEATURE_ARM_ONLY=y\n")
    bare_tree.make("ARCH=armv5", "arm_defconfig")
    bare_tree.make()
    assert "CONFIG_TARGET_ARMV5=y" in (bare_tree.path / "build/.config").read_text()
    assert (bare_tree.path / "build/opbox").read_bytes()[18] == 40  # e_machine is EM_ARM


def test_own_compiler_needs_no_cache(bare_tree, tmp_path):
    bare_tree.make(f"CC={musl_cc()}", f"OPBOX_CACHE={tmp_path}/none", "ARCH=whatever")
    assert bare_tree.output() == "first -"
