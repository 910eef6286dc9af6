//! The processors that are modelled, grouped by instruction set.

pub(crate) const MODELLED: &[&str] = &[
    "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx908",
    "gfx90a",
    "gfx940 gfx941 gfx942",
    "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx1200 gfx1201",
];
