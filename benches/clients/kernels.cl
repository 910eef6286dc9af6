kernel void sgemm(global const float *a, global const float *b, global float *c, int n) {
  int col = get_global_id(0), row = get_global_id(1);
  float s = 0.0f;
  for (int k = 0; k < n; k++) s += a[row * n + k] * b[k * n + col];
  c[row * n + col] = s;
}

kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

// Vectors, local memory, barriers and square roots.
kernel void nbody(global const float4 *bodies, global float4 *pull) {
  local float4 tile[128];
  float3 here = bodies[get_global_id(0)].xyz, sum = 0;
  for (size_t first = 0; first < get_global_size(0); first += 128) {
    tile[get_local_id(0)] = bodies[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 128; i++) {
      float3 d = tile[i].xyz - here;
      float r = rsqrt(dot(d, d) + 0.01f);
      sum += d * (tile[i].w * r * r * r);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  pull[get_global_id(0)] = (float4)(sum, 0);
}

// Divergent loops and 64-bit integers.
kernel void collatz(global uint *steps) {
  uint count = 0;
  for (ulong n = get_global_id(0) + 1; n != 1; count++) n = n & 1 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}

// Byte loads and atomics.
kernel void histogram(global const uchar *bytes, int count, global uint *bins) {
  local uint own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&own[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

// Scattered loads, in rows of uneven length.
kernel void spmv(global const int *starts, global const int *columns, global const float *values,
                 global const float *x, global float *y) {
  int row = get_global_id(0);
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

// The double-precision math library.
kernel void gaussians(global const double2 *uniform, global double *normal) {
  double2 u = uniform[get_global_id(0)];
  normal[get_global_id(0)] = sqrt(-2 * log(u.x)) * cos(2 * M_PI * u.y);
}
