//! An AMD GPU in software, driven by AQL packets.
