//! The Lightning compiler for rocclr: AMD's comgr, in worker processes.
