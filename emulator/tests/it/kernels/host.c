// Reads triples, and writes each function's results for all of them.

#include <stdint.h>
#include <stdio.h>

typedef void Function(uint64_t, uint64_t, uint64_t, uint64_t *);
Function FUNCTIONS;

int main(void) {
  static uint64_t in[1 << 16][3];
  Function *functions[] = {FUNCTIONS};
  size_t count = fread(in, sizeof *in, sizeof in / sizeof *in, stdin);
  for (size_t f = 0; f < sizeof functions / sizeof *functions; f++)
    for (size_t i = 0; i < count; i++) {
      uint64_t out[48] = {0};
      functions[f](in[i][0], in[i][1], in[i][2], out);
      fwrite(out, sizeof out, 1, stdout);
    }
}
