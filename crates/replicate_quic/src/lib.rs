//! Encrypted QUIC transport for scene replication.
