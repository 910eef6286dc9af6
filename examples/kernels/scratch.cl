#define COUNT 301

// Not inlined, so that the kernel makes a real call with a pointer into its scratch.
__attribute__((noinline)) void sort(private uint *values) {
    for (int i = 1; i < COUNT; i++) {
        uint value = values[i];
        int place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

// The array is too large for registers.
kernel void median(global const uint *rows, global uint *medians) {
    size_t row = get_global_id(0);
    uint values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = rows[row * COUNT + i];
    sort(values);
    medians[row] = values[COUNT / 2];
}
