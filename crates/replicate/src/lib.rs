//! Scene replication by schema offsets, with no sockets, clocks or threads.
