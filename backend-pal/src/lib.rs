//! A rocclr device with its own loader and queue, over the emulator.
