//! Parses the OpenCL build, compile and link options of AMD's runtime.
