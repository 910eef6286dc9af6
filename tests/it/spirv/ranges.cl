kernel void test(global uint *out) {
    size_t offset[] = {1, 2}, all[] = {4, 2}, group[] = {2, 1}, cube[] = {5, 2, 3};
    long16 wide = out[0] + 7;
    void (^report)(void) = ^{
        if (get_global_id(0) == 4 && get_global_id(1) == 3) out[0] = wide.sf * get_local_size(0);
    };
    clk_event_t done, none = CLK_NULL_EVENT;
    enqueue_kernel(get_default_queue(), 0, ndrange_2D(offset, all, group), 0, NULL, &done, report);
    enqueue_kernel(get_default_queue(), 0, ndrange_3D(cube), ^{ atomic_inc(out + 1); });
    out[2] = is_valid_event(done) * 2 + is_valid_event(none);
    release_event(done);
    out[3] = get_kernel_work_group_size(report);
    out[4] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(512, 130), report);
    out[5] = get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(512, 130), report);
}
