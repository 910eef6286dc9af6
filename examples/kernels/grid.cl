// Each work-item reports, for each dimension, its global ID, its group and its group's size.
kernel void where(global uint *out) {
    global uint *mine = out + 9 * get_global_linear_id();
    for (uint axis = 0; axis < 3; axis++) {
        mine[3 * axis] = get_global_id(axis);
        mine[3 * axis + 1] = get_group_id(axis);
        mine[3 * axis + 2] = get_local_size(axis);
    }
}
