//! How much scratch a kernel is given.

/// The scratch set aside for each work-item of a kernel that asks for `private_bytes`.
///
/// A work-item's share is a multiple of 16 bytes, and a wave's a multiple of 256 four-byte
/// registers. The wave size is the kernel's own, not the device's default.
pub(crate) fn scratch_bytes_per_lane(private_bytes: u32, wave_size: u32) -> u64 {
    const WAVE_GRANULE_BYTES: u64 = 256 * 4;
    let (lane, lanes) = (u64::from(private_bytes).next_multiple_of(16), u64::from(wave_size));
    (lane * lanes).next_multiple_of(WAVE_GRANULE_BYTES) / lanes
}

#[cfg(test)]
mod tests {
    use super::scratch_bytes_per_lane;

    #[test]
    fn rounds_by_the_kernels_wave_size() {
        let sizes = [0, 1, 16, 17, 52, 1028];
        assert_eq!(sizes.map(|n| scratch_bytes_per_lane(n, 64)), [0, 16, 16, 32, 64, 1040]);
        assert_eq!(sizes.map(|n| scratch_bytes_per_lane(n, 32)), [0, 32, 32, 32, 64, 1056]);
    }
}
