//! The few operations on rows that compilers do not vectorise well, for each kind of host, and the
//! choice among them at run time.

use super::step::Handler;
use super::wave::{LANES, Row, active};

/// Every method needs the CPU features of the implementing type. In memory accesses, `window`
/// bytes at `base` must be accessible, and hold the dword at each active lane's offset.
pub(crate) trait Simd {
    /// Copies the lanes in `mask`.
    #[inline(always)]
    unsafe fn merge(dst: &mut Row, value: &Row, mask: u32) {
        if mask == u32::MAX {
            *dst = *value;
        } else {
            active(mask).for_each(|lane| dst.0[lane] = value.0[lane]);
        }
    }

    /// The top bit of each lane.
    #[inline(always)]
    unsafe fn signs(row: &Row) -> u32 {
        (0..LANES).fold(0, |mask, lane| mask | (row.0[lane] >> 31) << lane)
    }

    /// The lanes whose value, less `start`, is above `limit`.
    #[inline(always)]
    unsafe fn outside(row: &Row, start: u32, limit: u32) -> u32 {
        let mut flags = Row::splat(0);
        for lane in 0..LANES {
            flags.0[lane] = u32::from(row.0[lane].wrapping_sub(start) > limit).wrapping_neg();
        }
        // SAFETY: the caller has the features.
        unsafe { Self::signs(&flags) }
    }

    #[inline(always)]
    unsafe fn gather(dst: &mut Row, base: *const u8, _window: usize, offsets: &Row, mask: u32) {
        for lane in active(mask) {
            let offset = offsets.0[lane % LANES] as usize;
            // SAFETY: the caller vouches for this lane's dword.
            dst.0[lane % LANES] = unsafe { base.add(offset).cast::<u32>().read_unaligned() };
        }
    }

    #[inline(always)]
    unsafe fn scatter(data: &Row, base: *mut u8, offsets: &Row, mask: u32) {
        for lane in active(mask) {
            let offset = offsets.0[lane % LANES] as usize;
            // SAFETY: the caller vouches for this lane's dword.
            unsafe { base.add(offset).cast::<u32>().write_unaligned(data.0[lane % LANES]) };
        }
    }
}

pub(crate) struct Portable;
impl Simd for Portable {}

/// Picks the best of three versions of a handler that the host can run: portable, AVX2, AVX-512.
#[cfg(target_arch = "x86_64")]
pub(crate) fn pick(versions: [Handler; 3]) -> Handler {
    static BEST: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        use std::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt");
        let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512bw");
        let avx512 = avx2 && avx512 && has!("avx512vl") && has!("avx512cd");
        // For testing the other versions on a host that has them all.
        let limit = match std::env::var("ROCCLR_EMULATOR_SIMD").as_deref() {
            Ok("portable") => 0,
            Ok("avx2") => 1,
            _ => 2,
        };
        (usize::from(avx2) + usize::from(avx512)).min(limit)
    });
    versions[*BEST]
}

/// A handler whose body is compiled for each kind of host, with `$simd` naming its [`Simd`] type.
/// A second body can stand in on x86 hosts without AVX2, which are too rare to compile much for.
macro_rules! multiversion {
    (<$simd:ident> |$wave:ident, $context:pat_param, $step:ident| $body:expr) => {
        $crate::machine::simd::multiversion!(<$simd> |$wave, $context, $step| $body, {
            type $simd = $crate::machine::simd::Portable;
            $body
        })
    };
    (<$simd:ident> |$wave:ident, $context:pat_param, $step:ident| $body:expr, $old:expr) => {{
        use $crate::machine::{context::Context, simd, step::Flow, step::Step, wave::Wave};
        #[cfg(target_arch = "x86_64")]
        let handler = {
            fn old($wave: &mut Wave, $context: &mut Context, $step: &Step) -> Flow {
                $old
            }
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt")]
            fn avx2($wave: &mut Wave, $context: &mut Context, $step: &Step) -> Flow {
                type $simd = simd::x86::Avx2;
                $body
            }
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt")]
            #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,avx512cd")]
            fn avx512($wave: &mut Wave, $context: &mut Context, $step: &Step) -> Flow {
                type $simd = simd::x86::Avx512;
                $body
            }
            simd::pick([old, avx2, avx512])
        };
        #[cfg(not(target_arch = "x86_64"))]
        let handler: $crate::machine::step::Handler = {
            fn portable($wave: &mut Wave, $context: &mut Context, $step: &Step) -> Flow {
                type $simd = simd::Portable;
                $body
            }
            portable
        };
        handler
    }};
}
pub(crate) use multiversion;

/// Gives the calling thread IEEE arithmetic, whatever mode it inherited from its creator.
pub(crate) fn reset_float_mode() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the value at reset, which is also what Rust code assumes.
    unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80_u32, options(nostack, readonly));
    }
}

/// Neighbouring lanes mostly read neighbouring dwords. When a vector's lanes all fall in one
/// vector's worth of memory, one load and a shuffle serve them, which is far faster than a gather.
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{must_cast, must_cast_mut, must_cast_ref};

    use super::{Portable, Row, Simd};

    pub(crate) struct Avx2;
    pub(crate) struct Avx512;

    impl Avx2 {
        /// All ones in the lanes whose bit is set, of the lowest eight.
        #[inline(always)]
        unsafe fn expand(mask: u32) -> __m256i {
            let bits = must_cast([1_u32, 2, 4, 8, 16, 32, 64, 128]);
            // SAFETY: the caller has the features.
            unsafe {
                _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(mask as i32), bits), bits)
            }
        }

        /// The offsets of one vector's lanes, less that of its first lane.
        #[inline(always)]
        unsafe fn distances(offsets: &Row, part: usize) -> __m256i {
            let first = offsets.0[8 * part] as i32;
            let offsets = must_cast_ref::<_, [__m256i; 4]>(offsets)[part];
            // SAFETY: the caller has the features.
            unsafe { _mm256_sub_epi32(offsets, _mm256_set1_epi32(first)) }
        }
    }

    impl Simd for Avx2 {
        #[inline(always)]
        unsafe fn merge(dst: &mut Row, value: &Row, mask: u32) {
            #[target_feature(enable = "avx2")]
            #[inline(never)]
            fn blend(dst: &mut [__m256i; 4], value: [__m256i; 4], mask: u32) {
                for part in 0..4 {
                    // SAFETY: this function has the features.
                    let lanes = unsafe { Avx2::expand(mask >> (8 * part)) };
                    dst[part] = _mm256_blendv_epi8(dst[part], value[part], lanes);
                }
            }
            if mask == u32::MAX {
                *dst = *value;
            } else {
                // SAFETY: the caller has the features.
                unsafe { blend(must_cast_mut(dst), must_cast(*value), mask) }
            }
        }

        #[inline(always)]
        unsafe fn signs(row: &Row) -> u32 {
            let [a, b, c, d] = *must_cast_ref::<_, [__m256; 4]>(row);
            // SAFETY: the caller has the features.
            unsafe {
                let low = _mm256_movemask_ps(a) | _mm256_movemask_ps(b) << 8;
                (low | _mm256_movemask_ps(c) << 16 | _mm256_movemask_ps(d) << 24) as u32
            }
        }

        #[inline(always)]
        unsafe fn gather(dst: &mut Row, base: *const u8, window: usize, offsets: &Row, mask: u32) {
            for part in 0..4 {
                let (first, lanes) = (offsets.0[8 * part] as usize, 0xff << (8 * part));
                // SAFETY: the caller has the features, and the load is checked against the window.
                unsafe {
                    let distances = Self::distances(offsets, part);
                    let near = _mm256_testz_si256(distances, _mm256_set1_epi32(!28)) != 0;
                    if near && mask & lanes == lanes && first + 32 <= window {
                        let loaded = _mm256_loadu_si256(base.add(first).cast());
                        must_cast_mut::<_, [__m256i; 4]>(dst)[part] =
                            _mm256_permutevar8x32_epi32(loaded, _mm256_srli_epi32::<2>(distances));
                    } else {
                        Portable::gather(dst, base, window, offsets, mask & lanes);
                    }
                }
            }
        }

        #[inline(always)]
        unsafe fn scatter(data: &Row, base: *mut u8, offsets: &Row, mask: u32) {
            let consecutive = must_cast([0_u32, 4, 8, 12, 16, 20, 24, 28]);
            for part in 0..4 {
                let lanes = 0xff << (8 * part);
                // SAFETY: the caller has the features, and only active lanes' dwords are written.
                unsafe {
                    let errors = _mm256_xor_si256(Self::distances(offsets, part), consecutive);
                    if _mm256_testz_si256(errors, errors) != 0 && mask & lanes == lanes {
                        let first = base.add(offsets.0[8 * part] as usize).cast();
                        _mm256_storeu_si256(first, must_cast_ref::<_, [__m256i; 4]>(data)[part]);
                    } else {
                        Portable::scatter(data, base, offsets, mask & lanes);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn halves(row: &Row) -> &[__m512i; 2] {
        must_cast_ref(row)
    }

    impl Simd for Avx512 {
        #[inline(always)]
        unsafe fn merge(dst: &mut Row, value: &Row, mask: u32) {
            // Later loads get a whole store's data sooner than a masked one's.
            if mask == u32::MAX {
                return *dst = *value;
            }
            std::hint::cold_path();
            let ([a, b], [x, y]) = (must_cast_mut::<_, [__m512i; 2]>(dst), *halves(value));
            // SAFETY: the caller has the features.
            unsafe {
                *a = _mm512_mask_blend_epi32(mask as u16, *a, x);
                *b = _mm512_mask_blend_epi32((mask >> 16) as u16, *b, y);
            }
        }

        #[inline(always)]
        unsafe fn signs(row: &Row) -> u32 {
            let [a, b] = *halves(row);
            // SAFETY: the caller has the features.
            unsafe { u32::from(_mm512_movepi32_mask(a)) | u32::from(_mm512_movepi32_mask(b)) << 16 }
        }

        #[inline(always)]
        unsafe fn gather(dst: &mut Row, base: *const u8, window: usize, offsets: &Row, mask: u32) {
            for part in 0..2 {
                let lanes = (mask >> (16 * part)) as u16;
                let first = offsets.0[(16 * part + lanes.trailing_zeros() as usize) % 32];
                let (dst, offsets) =
                    (&mut must_cast_mut::<_, [__m512i; 2]>(dst)[part], halves(offsets)[part]);
                // SAFETY: the caller has the features, and the load is checked against the window.
                unsafe {
                    let distances = _mm512_sub_epi32(offsets, _mm512_set1_epi32(first as i32));
                    let far = _mm512_mask_test_epi32_mask(lanes, distances, _mm512_set1_epi32(!60));
                    *dst = if far == 0 && first as usize + 64 <= window {
                        let loaded = _mm512_loadu_si512(base.add(first as usize).cast());
                        let indices = _mm512_srli_epi32::<2>(distances);
                        _mm512_mask_permutexvar_epi32(*dst, lanes, indices, loaded)
                    } else {
                        _mm512_mask_i32gather_epi32::<1>(*dst, lanes, offsets, base.cast())
                    };
                }
            }
        }

        #[inline(always)]
        unsafe fn scatter(data: &Row, base: *mut u8, offsets: &Row, mask: u32) {
            let consecutive = must_cast(std::array::from_fn::<u32, 16, _>(|lane| 4 * lane as u32));
            for part in 0..2 {
                let (first, lanes) = (offsets.0[16 * part] as i32, (mask >> (16 * part)) as u16);
                // SAFETY: the caller has the features, and only active lanes' dwords are written.
                unsafe {
                    let expected = _mm512_add_epi32(_mm512_set1_epi32(first), consecutive);
                    if _mm512_mask_cmpneq_epi32_mask(lanes, halves(offsets)[part], expected) == 0 {
                        let first = base.wrapping_offset(first as isize).cast();
                        _mm512_mask_storeu_epi32(first, lanes, halves(data)[part]);
                    } else {
                        Portable::scatter(data, base, offsets, u32::from(lanes) << (16 * part));
                    }
                }
            }
        }
    }
}
