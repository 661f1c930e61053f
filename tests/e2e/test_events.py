"""events, and the CPU backends' numbers against libpfm4's."""

import collections
import os

import pytest
from support.builds import BUILD, EMULATORS, ROOT, binutil, check_run
from support.lab import boards  # noqa: F401 (puts lablib on the path)
from support.machine import require_perf_event

pytestmark = pytest.mark.needs("APPLET_EVENTS")


def numbers(document, key="events"):
    return {event["name"]: int(event["number"], 16) for event in document[key]}


def test_what_is_listed_as_counting_does_count(any_opbox):
    require_perf_event(any_opbox)
    listed = {event["name"]: event for event in any_opbox.json("events")["events"]}
    assert listed["task-clock"]["count"] and listed["page-faults"]["count"]
    for name in ("cycles", "instructions", "page-faults"):
        text = any_opbox.run("count", "-e", name, "--", "true").stderr
        assert listed[name]["count"] == ("not counted" not in text)


@pytest.mark.needs("CPU_CORTEX_A9")
def test_cortex_a9(opbox):
    core = opbox.json("events", "--cpu", "CORTEX_A9")
    assert (core["counters"], core["mode_filter"]) == (6, False)
    assert numbers(core)["ins_rename"] == 0x68 and "0x68" in core["approximate"]
    assert 0x08 not in numbers(core).values()
    assert {"name": "inst_retired", "nearest": "instructions"}.items() <= core["lacks"][0].items()


@pytest.mark.needs("SET_FULL")
def test_every_core_lists_within_80_columns(opbox):
    cores = opbox.json("events", "--cpu", "list")["cpus"]
    assert len(cores) >= 25
    for arguments in [[], *(["--cpu", core] for core in cores)]:
        assert max(map(len, opbox.run("events", *arguments).stdout.splitlines())) <= 80
    assert "--cpu list" in opbox.run("events", "--cpu", "z80", status=2).stderr


@pytest.mark.needs("SET_FULL")
def test_cores_as_people_write_them(opbox):
    for typed, core in ("Cortex A5", "Cortex-A5"), ("a12", "Cortex-A17"), ("riscv", "RISC-V"):
        assert opbox.json("events", "--cpu", typed)["cpu"] == core
    assert "ARM1136, ARM1176" in opbox.run("events", "--cpu", "arm11", status=2).stderr


def pairs(text):
    return dict(pair.split("=") for pair in text.split())


# libpfm4's names, where they are not ours.
ARMV7 = pairs(
    """
    sw_incr=pmnc_sw_incr l1i_cache_refill=ifetch_miss l1i_tlb_refill=itlb_miss
    l1d_cache_refill=dcache_refill l1d_cache=dcache_access l1d_tlb_refill=dtlb_refill
    ld_retired=dread st_retired=dwrite inst_retired=instr_executed exc_return=exc_executed
    cid_write_retired=cid_write pc_write_retired=pc_write br_immed_retired=pc_imm_branch
    br_return_retired=pc_proc_return unaligned_ldst_retired=unaligned_access
    br_mis_pred=pc_branch_mis_pred cpu_cycles=clock_cycles br_pred=pc_branch_mis_used
    """
)
A9 = ARMV7 | pairs(
    """
    co_lf_miss=coherent_line_miss co_lf_hit=coherent_line_hit ic_dep_stall=icache_dep_stall_cycles
    dc_dep_stall=dcache_dep_stall_cycles stall_main_tlb=tlb_miss_dep_stall_cycles
    strex_pass=strex_executed_passed strex_fails=strex_executed_failed data_evict=data_eviction
    iss_no_disp=issue_stage_no_inst iss_empty=issue_stage_empty ins_rename=inst_out_of_rename_stage
    prd_fn_ret=predictable_funct_returns ins_main_exec=main_unit_executed_inst
    ins_snd_exec=second_unit_executed_inst ins_lsu=ld_st_unit_executed_inst
    ins_fp_rr=fp_executed_inst ins_neon_rr=neon_executed_inst stall_pld=pld_full_dep_stall_cycles
    stall_write=data_wr_dep_stall_cycles stall_ins_tlb=itlb_miss_dep_stall_cycles
    stall_data_tlb=dtlb_miss_dep_stall_cycles stall_dmb=dmb_dep_stall_cycles ins_isb=isb_inst
    ins_dsb=dsb_inst ins_dmb=dmb_inst ext_irq=ext_interrupts
    """
)
LATER_ARM = pairs(
    """
    l1d_cache=l1d_cache_access exc_taken=exception_taken exc_return=exception_return
    br_mis_pred=branch_mispred br_pred=branch_pred mem_access=data_mem_access
    l1i_cache=l1i_cache_access l2d_cache=l2d_cache_access memory_error=local_memory_error
    inst_spec=inst_spec_exec l1d_cache_rd=l1d_read_access l1d_cache_wr=l1d_write_access
    l1d_cache_refill_rd=l1d_read_refill l1d_cache_refill_wr=l1d_write_refill
    l1d_tlb_refill_rd=l1d_tlb_read_refill l1d_tlb_refill_wr=l1d_tlb_write_refill
    l2d_cache_rd=l2d_read_access l2d_cache_wr=l2d_write_access l2d_cache_refill_rd=l2d_read_refill
    l2d_cache_refill_wr=l2d_write_refill bus_access_rd=bus_read_access
    bus_access_wr=bus_write_access mem_access_rd=data_mem_read_access
    mem_access_wr=data_mem_write_access unaligned_ldst_spec=unaligned_access
    ldrex_spec=inst_spec_exec_ldrex strex_fail_spec=inst_spec_exec_strex_fail
    ld_spec=inst_spec_exec_load st_spec=inst_spec_exec_store dp_spec=inst_spec_exec_integer_inst
    ase_spec=inst_spec_exec_simd vfp_spec=inst_spec_exec_vfp pc_write_spec=inst_spec_exec_soft_pc
    br_immed_spec=branch_spec_exec_imm_branch br_return_spec=branch_spec_exec_ret
    br_indirect_spec=branch_spec_exec_ind isb_spec=barrier_spec_exec_isb
    dsb_spec=barrier_spec_exec_dsb dmb_spec=barrier_spec_exec_dmb exc_svc=exception_svc
    exc_irq=exception_irq exc_fiq=exception_fiq
    """
)
A7 = LATER_ARM | pairs(
    """
    ld_retired=data_reads st_retired=data_writes pc_write_retired=sw_change_pc
    br_immed_retired=immediate_branches br_return_retired=procedure_returns
    unaligned_ldst_retired=unaligned_load_store l1d_cache_wb=l1d_cache_eviction
    exc_irq=irq_exception_taken exc_fiq=fiq_exception_taken ext_mem_req=external_memory_request
    ext_mem_req_nc=noncache_external_memory_request prefetch_linefill_drop=prefetch_linefill_dropped
    read_alloc_enter=entering_read_alloc stall_sb_full=data_write_stall
    """
)
ARM11 = pairs(
    """
    ifu_ifetch_miss=icache_miss cycles_ifu_mem_stall=ibuf_stall cycles_data_stall=ddep_stall
    br_inst_executed=br_exec br_inst_miss_pred=br_mispredict insn_executed=instr_exec
    dcache_access=dcache_hit dcache_access_all=dcache_access dcache_wb=dcache_wback
    pc_change=sw_pc_change tlb_miss=main_tlb_miss exp_external=expl_d_access
    lsu_stall=lsu_full_stall write_drain=wbuf_drained
    """
)
KRAIT = ARMV7 | pairs(
    "l1d_cache_refill=l1d_cache_refill l1d_cache=l1d_cache_access br_pred=branch_pred"
)
INTEL = (
    pairs(
        """
    cpu_cycles=unhalted_core_cycles inst_retired=instruction_retired llc_refs=llc_references
    br_inst_retired=branch_instructions_retired br_miss_pred_retired=mispredicted_branch_retired
    """
    )
    | {"unhalted_reference_cycles": None}
)  # libpfm4 gives Linux's code for the fixed counter
# Our core, its ARCH, libpfm4's PMU, its names, and how many of our events it does not know.
ORACLE_CASES = [
    ("ARM1176", "armv7", "arm_1176", ARM11, 0),
    ("Cortex-A7", "armv7", "arm_ac7", A7, 0),
    ("Cortex-A8", "armv7", "arm_ac8", ARMV7, 0),
    ("Cortex-A9", "armv7", "arm_ac9", A9, 0),
    ("Cortex-A15", "armv7", "arm_ac15", LATER_ARM, 0),
    ("Krait", "armv7", "qcom_krait", KRAIT, 4),
    ("Cortex-A53", "armv7", "arm_ac53", LATER_ARM, 18),
    ("Cortex-A57", "armv7", "arm_ac57", LATER_ARM, 1),
    ("Cortex-A72", "armv7", "arm_ac57", LATER_ARM, 1),
    (
        "Cortex-A76",
        "armv7",
        "arm_n1",
        pairs("l1i_cache=l1i_cache_access l2d_cache=l2d_cache_access"),
        0,
    ),
    ("MIPS-74K", "mipsel", "mips_74k", pairs("cpu_cycles=cycles inst_retired=instructions"), 0),
    ("x86-Intel", "x86_64", "core", INTEL, 1),
    ("x86-AMD", "x86_64", "amd64_fam15h_interlagos", pairs("cpu_cycles=cpu_clk_unhalted"), 0),
]
DEBIAN = {
    "armv7": ("armhf", "arm-linux-gnueabihf"),
    "mipsel": ("mipsel", "mipsel-linux-gnu"),
    "x86_64": ("amd64", "x86_64-linux-gnu"),
}


@pytest.fixture(scope="module")
def libpfm():
    """Debian builds libpfm4 with only its own ISA's tables, so each runs under qemu-user."""
    from lablib.debian import Archive

    known = collections.defaultdict(dict)
    BUILD.mkdir(exist_ok=True)
    for arch, (debian_arch, triplet) in DEBIAN.items():
        archive, program = Archive("bookworm", debian_arch), BUILD / f"pfm_dump-{arch}"
        pfm, libc = archive.tree("libpfm4-dev") / "usr", archive.tree("libc6-dev") / "usr"
        paths = [f"-I{pfm}/include", f"-I{libc}/include", f"-I{libc}/include/{triplet}"]
        inputs = [ROOT / "tests/workloads/pfm_dump.c", pfm / f"lib/{triplet}/libpfm.a"]
        linking = ["-static", f"-B{libc}/lib/{triplet}", "-o", program]
        check_run([binutil("gcc", arch), *paths, *inputs, *linking])
        env = os.environ | {"LIBPFM_ENCODE_INACTIVE": "1"}
        for line in check_run([EMULATORS[arch][0], program], env=env).splitlines():
            pmu, name, code = line.split()
            known[pmu][name.lower()] = int(code, 16)
    return known


@pytest.mark.slow
@pytest.mark.parametrize("core, pmu, names, unknown", [(c[0], *c[2:]) for c in ORACLE_CASES])
@pytest.mark.needs("SET_FULL")
def test_numbers_agree_with_libpfm4(opbox, libpfm, core, pmu, names, unknown):
    listed, theirs = opbox.json("events", "--cpu", core), libpfm[pmu]
    expected = {name: theirs.get(names.get(name, name)) for name in numbers(listed)}
    missing = [name for name, number in expected.items() if number is None]
    assert len(missing) == unknown, missing
    assert all(expected[name] in (None, number) for name, number in numbers(listed).items())
    assert not set(numbers(listed, "lacks").values()) & set(theirs.values())
