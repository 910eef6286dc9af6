//! Work-item IDs, memory, atomics and waves that wait for each other.

use std::mem::offset_of;
use std::sync::Arc;

use rocclr_elfio::{CodeObject, KernelDescriptor};
use rocclr_emulator::Fault;

use crate::support::{GFX90A, GFX900, GFX942, GFX1030, GFX1100, GFX1201, Program, TARGETS, Target};
use crate::support::{Packet, build, download, finish, submit, upload, zeros};

pub(crate) const PRELUDE: &str = "
    #define LOCAL __builtin_amdgcn_workitem_id_x()
    #define GROUP __builtin_amdgcn_workgroup_id_x()
    #define BARRIER __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"workgroup\"), __builtin_amdgcn_s_barrier()
";

fn programs(source: &str) -> impl Iterator<Item = Program> {
    let source = format!("{PRELUDE}{source}");
    TARGETS.into_iter().map(move |target| Program::compile(target, &source, "-O2"))
}

#[test]
fn a_non_uniform_grid_runs_each_work_item_once() {
    let source = "kernel void mark(global uint *out) {
        uint x = GROUP * 7 + LOCAL;
        uint y = __builtin_amdgcn_workgroup_id_y() * 5 + __builtin_amdgcn_workitem_id_y();
        uint z = __builtin_amdgcn_workgroup_id_z() * 3 + __builtin_amdgcn_workitem_id_z();
        constant uint *packet = (constant uint *)__builtin_amdgcn_dispatch_ptr();
        uint at = (z * packet[4] + y) * packet[3] + x;
        out[at] += at + 1;
    }";
    for program in programs(source) {
        let out = zeros(17 * 11 * 8);
        let kernargs = upload(&[out.address()], "arguments");
        let packet = Packet {
            grid: [17, 11, 8],
            group: [7, 5, 3, 0],
            ..program.packet("mark", 1, 1, &kernargs)
        };
        finish(&program.queue, submit(&program.queue, packet)).unwrap();
        assert_eq!(download::<u32>(&out), Vec::from_iter(1..=17 * 11 * 8));
    }
}

#[test]
fn lanes_reach_memory_in_any_pattern() {
    let source = "
        typedef struct __attribute__((packed)) { uchar a; uint3 b; } Odd;
        kernel void shuffle(global const uchar *in, global uint *out, ulong stride, ulong mask) {
            local uint shared[256];
            uint own[5] = {LOCAL, 2, 3, 4, 5}, at = LOCAL * stride % 251;
            shared[255 - LOCAL] = ((global const uint *)in)[at];
            BARRIER;
            if (mask >> LOCAL % 64 & 1) {
                generic uint *any[] = {shared + at, own + at % 5, (global uint *)in + at};
                out[LOCAL] = *any[LOCAL % 3] + ((global const Odd *)in)[at].b.z + in[at] + ((global const short *)in)[at];
            }
        }";
    let mut random = fastrand::Rng::with_seed(3);
    let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(17 * 251).collect();
    let word = |at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    for program in programs(source) {
        for (stride, mask) in
            [(0, u64::MAX), (1, u64::MAX), (1, 0xf0f0_0ff0_8001_fffe), (37, 0x1234_5678_9abc_def0)]
        {
            let (input, out) = (upload(&bytes, "in"), zeros(256));
            program.run(
                "shuffle",
                256,
                256,
                &[input.address(), out.address(), stride as u64, mask],
            );
            let expected = (0..256).map(|item| {
                let at = item * stride % 251;
                let own = [item as u32, 2, 3, 4, 5][at % 5];
                let any = [word(4 * ((255 - at) * stride % 251)), own, word(4 * at)][item % 3];
                let rest = [word(17 * at + 9), bytes[at].into(), word(2 * at) as i16 as u32];
                if mask >> (item % 64) & 1 != 0 {
                    rest.into_iter().fold(any, u32::wrapping_add)
                } else {
                    0
                }
            });
            assert_eq!(download::<u32>(&out), Vec::from_iter(expected));
        }
    }
}

#[test]
fn atomics_lose_no_update() {
    let source = "
        #define APPLY(p, v) \\
            __atomic_fetch_add(p, v, 0), __atomic_fetch_sub(p + 1, v, 0), __atomic_fetch_xor(p + 2, v * v, 0), \\
            __atomic_fetch_max(p + 3, v - 9, 0), __atomic_fetch_min(p + 4, v - 9, 0), __atomic_fetch_or(p + 5, v, 0); \\
            for (__typeof__(v) old = 0; !__atomic_compare_exchange_n(p + 6, &old, old + 3, 0, 0, 0);)
        kernel void update(global long *wide, global int *narrow, global float *real) {
            local int shared[7];
            if (LOCAL < 7) shared[LOCAL] = 0;
            BARRIER;
            int value = LOCAL;
            long large = GROUP * 100 + LOCAL;
            APPLY(wide, large);
            APPLY(shared, value);
            __atomic_fetch_add(real, 0.5f, 0);
            BARRIER;
            if (LOCAL < 7) __atomic_fetch_add(narrow + LOCAL, shared[LOCAL], 0);
        }";
    let expected = |count: i64| {
        let (sum, squares) = ((0..count).sum::<i64>(), (0..count).fold(0, |all, v| all ^ (v * v)));
        [sum, -sum, squares, count - 10, -9, (0..count).fold(0, |all, v| all | v), 3 * count]
    };
    for program in programs(source) {
        let (wide, narrow, real) = (zeros(14), zeros(7), zeros(1));
        program.run("update", 5000, 100, &[wide.address(), narrow.address(), real.address()]);
        assert_eq!(download::<i64>(&wide), expected(5000));
        assert_eq!(download::<i32>(&narrow), expected(100).map(|each| 50 * each as i32));
        assert_eq!(download::<f32>(&real), [2500.0]);
    }
}

#[test]
fn spin_waits_end() {
    let source = format!(
        "{PRELUDE}
        kernel void waves(global uint *turn) {{
            if (LOCAL % 64 == 0) {{
                while (__atomic_load_n(turn, 2) != 3 - LOCAL / 64) {{}}
                __atomic_fetch_add(turn, 1, 3);
            }}
        }}
        kernel void groups(global uint *arrived) {{
            __atomic_fetch_add(arrived, 1, 3);
            while (__atomic_load_n(arrived, 2) < 8) __builtin_amdgcn_s_sleep(1);
        }}"
    );
    for target in [GFX900, GFX1201] {
        let program = Program::compile(target, &source, "-O2");
        for (kernel, grid, group, expected) in [("waves", 256, 256, 4), ("groups", 8, 1, 8)] {
            let counter = zeros(1);
            program.run(kernel, grid, group, &[counter.address()]);
            assert_eq!(download::<u32>(&counter), [expected]);
        }
    }
}

/// Runs three waves, each of which stores its work-group information at the index of its first lane.
fn work_group_info(target: Target, user_sgprs: u32) -> Result<Vec<u32>, Arc<Fault>> {
    let source = ".text\n.globl k\n.p2align 8\n.type k,@function\nk:
            s_load_dwordx2 s[4:5], s[0:1], 0
            v_lshlrev_b32 v0, 2, v0
            v_mov_b32 v1, s2
            s_waitcnt lgkmcnt(0)
            global_store_dword v0, v1, s[4:5]
            s_endpgm
        .rodata\n.p2align 6\n.amdhsa_kernel k
            .amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_system_sgpr_workgroup_id_x 0
            .amdhsa_system_sgpr_workgroup_info 1
            .amdhsa_next_free_vgpr 2
            .amdhsa_next_free_sgpr 6
        .end_amdhsa_kernel";
    let mut object = build(target, "assembler", source, "");
    let descriptor = CodeObject::parse(&object).unwrap().symbol("k.kd").unwrap().unwrap().address;
    // The assembler would not let the count be too small.
    object[descriptor as usize + offset_of!(KernelDescriptor, compute_pgm_rsrc2)] =
        (user_sgprs << 1) as u8;
    let items = 3 * target.lanes;
    let out = zeros(items as usize);
    Program::load(target, object).try_run("k", items, items as u16, &[out.address()])?;
    Ok(download(&out).into_iter().step_by(target.lanes as usize).collect())
}

#[test]
fn system_sgprs_follow_the_user_ones() {
    assert_eq!(work_group_info(GFX900, 2).unwrap(), [0x8000_0003, 0x43, 0x83]);
    assert_eq!(work_group_info(GFX1030, 2).unwrap(), [0x8000_0003, 0x10_0003, 0x20_0003]);
    let refusal = work_group_info(GFX900, 1).unwrap_err().to_string();
    assert!(refusal.contains("wants 2 user SGPRs and has 1"), "{refusal}");
}

#[test]
fn arguments_can_be_preloaded() {
    let source = "kernel void add(global ulong *out, ulong a, ulong b) { *out = a + b; }";
    for target in [GFX90A, GFX942] {
        let out = zeros(2);
        Program::compile(target, source, "-O2 -mllvm -amdgpu-kernarg-preload-count=3").run(
            "add",
            1,
            1,
            &[out.address(), 1 << 40, 5],
        );
        assert_eq!(download::<u64>(&out), [(1 << 40) + 5]);
    }
}

#[test]
fn a_buffer_reads_zero_and_drops_writes_past_its_end() {
    let source = format!(
        "{PRELUDE}
        kernel void shift(global uint *data) {{
            __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc((generic void *)data, 0, 16, 0x31027000);
            uint value = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * LOCAL + 4, 0, 0);
            __builtin_amdgcn_raw_buffer_store_b32(value, buffer, 4 * LOCAL, 0, 0);
        }}"
    );
    for target in [GFX942, GFX1100, GFX1201] {
        let data = upload(&[1_u32, 2, 3, 4, 5, 6], "data");
        Program::compile(target, &source, "-O2").run("shift", 32, 32, &[data.address()]);
        assert_eq!(download::<u32>(&data), [2, 3, 4, 0, 5, 6]);
    }
}
