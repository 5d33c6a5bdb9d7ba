use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

/// Wakes the thread that runs a service, when another has something for it.
#[derive(Clone)]
pub(crate) struct Bell(SyncSender<()>);

impl Bell {
    pub(crate) fn new() -> (Self, Receiver<()>) {
        let (bell, ear) = sync_channel(1);
        (Self(bell), ear)
    }

    pub(crate) fn ring(&self) {
        _ = self.0.try_send(());
    }
}
