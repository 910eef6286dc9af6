kernel void say(void) { printf("%d %f\n", (int)get_global_id(0), 0.5f); }
