//! A 3D transform hierarchy with the same bits on every CPU.
