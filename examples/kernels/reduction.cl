// Each work-group, whose size is a power of two, adds up its part of the values.
kernel void sum(global const uint *values, uint count, local ulong *partial, global ulong *sums) {
    size_t me = get_local_id(0);
    partial[me] = get_global_id(0) < count ? values[get_global_id(0)] : 0;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            partial[me] += partial[me + step];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
