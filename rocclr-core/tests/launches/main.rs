//! The step from metadata to packets and from `printf` buffers to text, with no device.

mod cases;
mod printf;
mod recording;
mod replay;
