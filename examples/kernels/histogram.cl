// Each work-group counts in LDS, then adds its counts to the global ones.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void histogram(global const uchar *bytes, uint count, global uint *bins) {
    local uint own[256];
    size_t me = get_local_id(0);
    own[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[me], own[me]);
}
