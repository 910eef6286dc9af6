// Each kernel takes 256 random words and writes up to 64 words for each of 64 work-items.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

#define BEGIN size_t id = get_global_id(0); out += 64 * id; uint x = in[id]; float f = (int)x / 65536.0f
#define PUT(value) *out++ = (value)
#define PUTF(value) PUT(as_uint(value))

typedef struct { char tag; float3 place; short history[5]; } Particle;
typedef struct __attribute__((packed)) { char a; int b; } Packed;
typedef struct Node { constant struct Node *next; int value; } Node;

constant Particle particles[2] = {{1, (float3)(2, 3, 4), {5, 6}}, {7, (float3)(8), {9, 10, 11, 12, 13}}};
constant Packed packed[2] = {{1, 2}, {3, 4}};
constant Node last = {0, 30};
constant Node first = {&last, 12};
global int counter = 3;

__attribute__((noinline)) Particle aged(Particle p, int by) {
    p.history[by % 5] += by;
    p.place.zx *= 2;
    return p;
}

__attribute__((noinline)) int anywhere(int *p) {
    return *p * 8 + (to_local(p) != 0) * 4 + (to_private(p) != 0) * 2 + (to_global(p) != 0);
}

kernel void structures(global const uint *in, global uint *out) {
    BEGIN;
    Particle before = particles[x & 1], after = aged(before, x % 100);
    PUT(before.history[x % 100 % 5]), PUT(after.history[x % 100 % 5]), PUTF(after.place.z), PUT(after.tag);
    PUT(packed[x & 1].b);
    for (constant Node *node = x & 2 ? &first : &last; node; node = node->next)
        PUT(node->value);
    local int shared[64];
    shared[id] = x >> 8;
    barrier(CLK_LOCAL_MEM_FENCE);
    int own = 5;
    PUT(anywhere(&own)), PUT(anywhere(&shared[63 - id])), PUT(anywhere(&counter));
    local int *volatile places[3] = {shared + 1, 0, shared + 2};
    PUT(places[x % 3] ? *places[x % 3] : -1);
}

kernel void control(global const uint *in, global uint *out) {
    BEGIN;
    uint a = 1, b = 2;
    for (uint i = 0; i < x % 13; i++) {
        uint t = a;
        a = b, b = t;
        switch ((ulong)(in[i] % 5) << 33 | (ulong)(in[i] == 7) << 63) {
        case 0: case 1ul << 33: continue;
        case 2ul << 33: a += i; break;
        default: b *= 3;
        }
        if (a > 20) break;
    }
    PUT(a), PUT(b), PUT(get_work_dim()), PUT(get_local_linear_id()), PUT(get_num_groups(x % 3));
}

kernel void numbers(global const uint *in, global uint *out) {
    BEGIN;
    int4 v = as_int4(vload4(id % 60, in));
    float whole;
    int exponent;
    PUT(convert_uchar_sat(v.x >> 22)), PUT(convert_short_sat_rtp(f)), PUTF(convert_float_rtz(x));
    PUT(mul_hi(v.x, v.y)), PUT(rotate(x, x >> 3)), PUT(clz(x >> 9)), PUT(popcount(x)), PUT(abs_diff(v.z, v.w));
    PUT(any(v)), PUT(all(v > -2000000000)), PUT(shuffle(v, (uint2)(x, 3)).x), PUT(upsample((short)x, (ushort)7));
    PUTF(sin(f)), PUTF(fract(f, &whole)), PUTF(whole), PUTF(frexp(f, &exponent)), PUT(exponent);
    PUT(isnormal(as_float(x))), PUT(signbit((float2)(f)).y), PUTF(clamp(f, -9.0f, 9.0f)), PUT(v.x % 1000);
    half halves[4];
    vstore_half3_rtn((float3)(f, 1, 2), 0, halves);
    PUTF(vload_half(0, halves));
}

kernel void together(global const uint *in, global uint *out) {
    BEGIN;
    local uint copied[64];
    local atomic_uint most;
    atomic_store(&most, 0);
    event_t done = async_work_group_strided_copy(copied, in, 64, 3, 0);
    wait_group_events(1, &done);
    atomic_fetch_max_explicit(&most, x, memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    PUT(copied[63 - id]), PUT(atomic_load(&most));
    PUT(work_group_scan_exclusive_add(x)), PUT(work_group_reduce_min((int)x)), PUT(work_group_any(x < 99));
    PUT(work_group_broadcast(x, 5)), PUT(sub_group_reduce_max(x)), PUT(get_sub_group_local_id());
}
