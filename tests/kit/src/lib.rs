//! A stateful fake GitHub, and drivers for the real binary.
