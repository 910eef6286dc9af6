kernel void eight(global float *a, global float *b, global float *c, global float *d,
                  int count, float scale, long offset, uint flags) {
  size_t i = get_global_id(0);
  if (i < count) a[i] = b[i] * scale + c[i] + d[i + offset] + flags + get_num_groups(0);
}
