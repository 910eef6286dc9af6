// Compiled both for a GPU and for the host. Each function takes three 64-bit patterns.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define E(name) __builtin_elementwise_##name
#define RESULTS 48
#define PUT(x) *out++ = (ulong)(x)

#ifdef __AMDGCN__
#define TEST(name)                                                                                 \
  static void name##_of(ulong x, ulong y, ulong z, global ulong *out);                             \
  kernel void name(global const ulong *in, global ulong *out) {                                    \
    uint i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();            \
    name##_of(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + RESULTS * i);                         \
  }                                                                                                \
  /* Arguments that all lanes share are computed on by scalar instructions. */                     \
  kernel void name##_uniform(constant ulong *in, global ulong *out) {                              \
    uint i = __builtin_amdgcn_workgroup_id_x();                                                    \
    name##_of(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + RESULTS * i);                         \
  }                                                                                                \
  static void name##_of(ulong x, ulong y, ulong z, global ulong *out)
#else
#define TEST(name) void name(ulong x, ulong y, ulong z, global ulong *out)
#endif

#define INTEGERS(name, S, U)                                                                       \
  TEST(name) {                                                                                     \
    const int bits = 8 * sizeof(U);                                                                \
    U a = x, b = y, c = z;                                                                         \
    S p = x, q = y, r = z;                                                                         \
    int n = z & (bits - 1);                                                                        \
    PUT((U)(a + b)); PUT((U)(a - b)); PUT((U)(1u * a * b)); PUT((U)(1u * a * b + c));              \
    PUT((U)(a + b + c)); PUT((U)(a & b | c)); PUT((U)(a ^ b ^ c)); PUT((U)(a & b | ~a & c));       \
    PUT((U)(a << n)); PUT(a >> n); PUT(p >> n); PUT((U)((a << 3) + b)); PUT((U)~(a ^ b));          \
    PUT(b ? a / b : 0); PUT(b ? a % b : 0);                                                        \
    PUT(q && q != -1 ? p / q : 0); PUT(q && q != -1 ? p % q : 0);                                  \
    PUT(a / 7); PUT(p / 10); PUT(p >> 2 & 31); PUT((S)(a << 3) >> 5);                              \
    PUT(a < b | (a <= c) << 1 | (p > q) << 2 | (p >= r) << 3 | (a == c) << 4 | (q != r) << 5);     \
    PUT(a < b ? a : b); PUT(p > q ? p : q); PUT(p < -5 ? -5 : p > 99 ? 99 : p);                    \
    PUT(p < 0 ? (U)-a : a); PUT(a > b ? (U)(a - b) : (U)(b - a));                                  \
    PUT(__builtin_popcountl(a)); PUT(a ? __builtin_clzl(a) : -1); PUT(a ? __builtin_ctzl(a) : -1); \
    PUT(E(bitreverse)(a)); PUT(__builtin_bswap64(a)); PUT((U)(a << n | a >> (-n & (bits - 1))));   \
    U u; S s;                                                                                      \
    PUT(__builtin_add_overflow(a, b, &u)); PUT(__builtin_sub_overflow(p, q, &s));                  \
    PUT(__builtin_mul_overflow(a, b, &u)); PUT(__builtin_mul_overflow(p, q, &s));                  \
    PUT(E(add_sat)(a, b)); PUT(E(sub_sat)(p, q));                                                  \
    PUT((ulong)a * b + z); PUT((ulong)(long)p * q + z);                                            \
    PUT((uint)(a & 0xffffff) * (uint)(b & 0xffffff) + (uint)c);                                    \
    PUT(as_uint((float)a)); PUT(as_uint((float)p)); PUT(as_ulong((double)a)); PUT(as_ulong((double)p)); \
  }
INTEGERS(chars, char, uchar)
INTEGERS(shorts, short, ushort)
INTEGERS(ints, int, uint)
INTEGERS(longs, long, ulong)

#define VECTORS(name, S, U, W)                                                                     \
  TEST(name) {                                                                                     \
    U a = as_##U((W)x), b = as_##U((W)y), c = as_##U((W)z);                                        \
    S p = as_##S(a), q = as_##S(b);                                                                \
    U results[] = {a + b, a - b, a * b + c, a << c, a >> c, as_##U(p >> as_##S(c)), E(min)(a, b),  \
                   as_##U(E(max)(p, q)), E(add_sat)(a, b), E(sub_sat)(a, b), a.wzyx + b.yxxw,      \
                   as_##U(E(add_sat)(p, q)), as_##U(E(sub_sat)(p, q)), as_##U(p < q), a < b ? c : a, \
                   a + (U)(3), a * (U)(1, 0, 200, 7), as_##U(p / (S)(5)), (U)(a.x, b.y, c.z, a.w)}; \
    for (int i = 0; i < sizeof results / sizeof *results; i++) PUT(as_##W(results[i]));            \
    PUT(a.x * b.x + 0u + a.y * (uint)b.y); PUT(p.x * q.x + 0l + p.y * q.y + p.z * q.z + p.w * q.w); \
  }
VECTORS(char_vectors, char4, uchar4, uint)
VECTORS(short_vectors, short4, ushort4, ulong)

// The bits of a NaN, and the sign of a zero minimum, are not defined.
#define PUT_FLOAT(v) { double wide = (v); PUT(wide != wide ? -1 : as_ulong(wide)); }
#define PUT_EXTREME(v) { double extreme = (v); PUT_FLOAT(extreme == 0 ? 0 : extreme) }
#define QUIET(F, v) ((v) != (v) ? (F)__builtin_nanf("") : (v))

#ifdef __AMDGCN__
#define FUSED_HALF __builtin_fmaf16
#else
// The product is exact, and so is the sum wherever it comes near a tie.
#define FUSED_HALF(a, b, c) (half)((double)(a) * (double)(b) + (double)(c))
#endif

#define FLOATS(name, F, U, FUSED, suffix)                                                          \
  TEST(name) {                                                                                     \
    const int drop = 64 - 8 * sizeof(F);                                                           \
    F a = as_##F((U)(x >> drop)), b = as_##F((U)(y >> drop)), c = as_##F((U)(z >> drop)), t;       \
    PUT_FLOAT(t = a + b) PUT_FLOAT(t = a - b) PUT_FLOAT(t = a * b) PUT_FLOAT(t = a / b)            \
    PUT_FLOAT(t = FUSED(a, b, c)) PUT_FLOAT(t = FUSED(-a, E(abs)(b), (F)3.25))                     \
    PUT_FLOAT(t = FUSED(a, (F)1.75, -c)) PUT_FLOAT(t = 1 / a) PUT_FLOAT(t = E(sqrt)(a))            \
    PUT_FLOAT(E(floor)(a)) PUT_FLOAT(E(ceil)(a)) PUT_FLOAT(E(trunc)(a)) PUT_FLOAT(E(rint)(a))      \
    PUT_FLOAT(b != b ? a : E(copysign)(a, b)) PUT_FLOAT(a < b ? -c : E(abs)(a))                    \
    a = QUIET(F, a), b = QUIET(F, b), c = QUIET(F, c);                                             \
    PUT_EXTREME(E(min)(a, b)) PUT_EXTREME(E(max)(E(max)(a, b), c))                                 \
    PUT_EXTREME(E(min)(E(max)(a, b), c)) PUT_EXTREME(E(min)(E(max)(a, (F)0), (F)1))                \
    PUT_EXTREME(E(min)(E(max)(a, (F)-2), (F)4))                                                    \
    PUT(a < b | (a <= c) << 1 | (a > b) << 2 | !(b >= c) << 3 | (a == c) << 4 | (a != b) << 5 |    \
        __builtin_islessgreater(a, b) << 6 | __builtin_isunordered(b, c) << 7);                    \
    PUT(__builtin_isfpclass(a, 0x2a8) | __builtin_isfpclass(a, 0x0cc) << 1 |                       \
        __builtin_isfpclass(a, 0x333) << 2);                                                       \
    PUT_FLOAT((float)a) PUT_FLOAT((half)(float)a) PUT_FLOAT((F)(short)x) PUT_FLOAT((F)(uchar)(y >> 8)) \
    PUT(E(abs)(a) < 30000 ? (short)a : 0); PUT(E(abs)(a) < 2e9f ? (int)a : 0);                     \
    PUT(a > 0 && a < 4e9f ? (uint)a : 0); PUT(E(abs)(a) < 9e18f ? (long)a : 0);                    \
    PUT_FLOAT(__builtin_ldexp##suffix(a, (int)z >> (z & 31)))                                      \
    int exponent = 0;                                                                              \
    if (E(abs)(a) < __builtin_inff()) PUT_FLOAT(__builtin_frexp##suffix(a, &exponent))             \
    PUT(exponent);                                                                                 \
    F##2 v = (F##2)(a, b) * (F##2)(c, a), w = v.yx - (F##2)(b, 2);                                 \
    v += (F##2)(0.5);                                                                              \
    PUT_FLOAT(v.x) PUT_FLOAT(v.y) PUT_FLOAT(w.x) PUT_FLOAT(w.y)                                    \
    PUT_FLOAT(__builtin_fmaf((half)(float)a, (half)(float)b, (float)c))                            \
  }
FLOATS(halves, half, ushort, FUSED_HALF, f)
FLOATS(singles, float, uint, __builtin_fmaf, f)
FLOATS(doubles, double, ulong, __builtin_fma, )

__attribute__((noinline)) static uint collatz(uint n, uint limit) {
  for (; n > 1 && limit; limit--) n = n & 1 ? 3 * n + 1 : n / 2;
  return n;
}

typedef struct __attribute__((packed)) { uchar tag; uint word; ushort tail; ulong wide; } Record;

__attribute__((noinline)) static void bump(generic Record *record, uint by) {
  record->word += collatz(by, 5), record->tail ^= by, record->wide *= by;
}

TEST(control) {
  uint words[37];
  short shorts[9];
  for (int i = 0; i < 37; i++) words[i] = x >> i, shorts[i % 9] = y >> i;
  for (uint n = z % 13; n; n--) {
    switch ((x >> n) % 5) {
    case 0: words[(y >> n) % 37] += n; continue;
    case 1: shorts[n % 9] -= words[n];
    case 3: y = y * 3 + shorts[y % 9]; break;
    default: if (y % 7 == 0) goto done;
    }
    x += words[z % 37];
  }
done:
  PUT(x); PUT(y); PUT(words[y % 37]); PUT(shorts[x % 9]); PUT(collatz(x % 1000, y % 9));
  uint16 lanes = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) * (uint)z;
  lanes[x % 16] = y;
  PUT(lanes[y % 16]); PUT(lanes.s3 + lanes.sf);
  Record records[3] = {{1, x, y, z}, {2, y, z, x}, {3, z, x, y}};
  bump(records + z % 3, y);
  PUT(records[x % 3].word); PUT(records[y % 3].tail); PUT(records[z % 3].wide);
}
