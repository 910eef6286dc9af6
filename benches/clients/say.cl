kernel void say(void) { printf("%d %f\n", (int)get_global_id(0), 0.5f); }

kernel void say_fields(void) {
  int i = get_global_id(0);
  printf("item %5d: %8.3f %e %g %08x\n", i, i * 0.37f, i * 1e3f, 1.0f / (i + 1), i * 2654435761u);
}

kernel void say_word(void) { printf("hello\n"); }
