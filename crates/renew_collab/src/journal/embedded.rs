//! A journal in a folder: the entries in a `redb` database, and a file for each checkpoint.

use std::fs;
use std::io::ErrorKind;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redb::backends::FileBackend;
use redb::{
    Builder, ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, ReadOnlyTable,
    ReadableDatabase, ReadableTable, Table, TableDefinition,
};

use super::{Beginning, Page, Store, storage};
use crate::folder::Folder;
use crate::scene::Mark;
use crate::{AppendError, JournalError};

const FILE: &str = "journal.redb";
const ENTRIES: TableDefinition<'_, u64, &[u8]> = TableDefinition::new("entries");
const PAGE_BYTES: usize = 1 << 20;

pub(super) struct Embedded {
    folder: Folder,
    state: Mutex<State>,
    appended: Condvar,
}

struct State {
    database: Handle,
    /// The position of the last entry that is known to be durable.
    last: u64,
}

enum Handle {
    Writer(Database),
    Reader(ReadOnlyDatabase),
    /// After a failed write a database must be opened again, and that has failed too.
    Closed,
}

impl Embedded {
    pub(super) fn open(folder: &Folder, beginning: Beginning<'_>) -> Result<Self, JournalError> {
        let state = Mutex::new(State { database: Handle::Closed, last: 0 });
        let journal = Self { folder: folder.clone(), state, appended: Condvar::new() };
        let (path, has_begun) = (folder.file(FILE), !journal.checkpoints()?.is_empty());
        let database = match &beginning {
            None if !has_begun => Err(storage(format!("{} has none", folder.path().display())))?,
            // The repair after a crash needs a writer.
            None => match builder().open_read_only(&path) {
                Err(DatabaseError::RepairAborted) => builder().open(&path).map(Handle::Writer),
                opened => opened.map(Handle::Reader),
            },
            Some(_) if has_begun => builder().open(&path).map(Handle::Writer),
            Some(_) => {
                let file = FileBackend::new(folder.open(FILE).map_err(storage)?);
                builder().create_with_backend(file).map(Handle::Writer)
            }
        };
        let mut state = journal.state();
        state.database = database.map_err(|error| journal.explain(error.into()))?;
        if let Some(beginning) = beginning.filter(|_| !has_begun) {
            state.write(|_| Ok(())).map_err(|error| journal.explain(error))?;
            // Entries without a checkpoint are of a scene that is lost, and must not be added to.
            if state.find_last().is_ok_and(|last| last == 0) {
                journal.keep(Mark::default(), &beginning())?;
            }
        }
        state.last = state.find_last().map_err(|error| journal.explain(error))?;
        drop(state);
        Ok(journal)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens the database again, and so learns what a failed write has left in it.
    fn reopen(&self, state: &mut State) -> Result<(), redb::Error> {
        state.database = Handle::Closed;
        let mut builder = builder();
        let database = builder.set_check_integrity_on_open(false).open(self.folder.file(FILE))?;
        state.database = Handle::Writer(database);
        let last = state.find_last().inspect_err(|_| state.database = Handle::Closed)?;
        state.last = last;
        self.appended.notify_all();
        Ok(())
    }

    fn explain(&self, error: redb::Error) -> JournalError {
        let text = format!("{}: {error}", self.folder.file(FILE).display());
        let lost = [ErrorKind::NotFound, ErrorKind::InvalidData, ErrorKind::UnexpectedEof];
        match error {
            redb::Error::Io(error) if !lost.contains(&error.kind()) => JournalError::Storage(text),
            redb::Error::DatabaseAlreadyOpen
            | redb::Error::PreviousIo
            | redb::Error::DatabaseClosed => JournalError::Storage(text),
            _ => JournalError::Damaged(text),
        }
    }
}

/// Others may read beside the one writer. Without the check, a damaged page could be trusted.
fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_concurrency_mode(ConcurrencyMode::SingleWriter);
    builder.set_check_integrity_on_open(true).set_cache_size(16 << 20);
    builder
}

impl State {
    fn entries(&self) -> Result<ReadOnlyTable<u64, &'static [u8]>, redb::Error> {
        let transaction = match &self.database {
            Handle::Writer(database) => database.begin_read(),
            Handle::Reader(database) => database.begin_read(),
            Handle::Closed => return Err(redb::Error::DatabaseClosed),
        };
        Ok(transaction?.open_table(ENTRIES)?)
    }

    fn find_last(&self) -> Result<u64, redb::Error> {
        Ok(self.entries()?.last()?.map_or(0, |(position, _)| position.value()))
    }

    fn write(
        &self,
        change: impl FnOnce(&mut Table<'_, u64, &[u8]>) -> Result<(), redb::StorageError>,
    ) -> Result<(), redb::Error> {
        let Handle::Writer(database) = &self.database else {
            return Err(redb::Error::DatabaseClosed);
        };
        let transaction = database.begin_write()?;
        change(&mut transaction.open_table(ENTRIES)?)?;
        Ok(transaction.commit()?)
    }

    fn page(&self, after: u64) -> Result<Option<Page>, redb::Error> {
        let (table, mut entries, mut bytes) = (self.entries()?, Vec::new(), 0);
        for (expected, found) in (after + 1..).zip(table.range(after + 1..=self.last)?) {
            let (position, entry) = found?;
            if position.value() != expected || bytes > PAGE_BYTES {
                break;
            }
            bytes += entry.value().len();
            entries.push(entry.value().to_vec());
        }
        Ok((!entries.is_empty()).then_some(Page { entries, last: self.last }))
    }
}

impl Store for Embedded {
    fn append(&self, entry: &[u8]) -> Result<(), AppendError> {
        let mut state = self.state();
        if matches!(state.database, Handle::Closed) {
            self.reopen(&mut state).map_err(|error| AppendError::NotStored(error.to_string()))?;
        }
        let position = state.last + 1;
        match state.write(|entries| entries.insert(position, entry).map(drop)) {
            Ok(()) => state.last = position,
            Err(error) => match self.reopen(&mut state) {
                Ok(()) if state.last == position => {}
                Ok(()) => return Err(AppendError::NotStored(error.to_string())),
                Err(_) => return Err(AppendError::Unknown(error.to_string())),
            },
        }
        self.appended.notify_all();
        Ok(())
    }

    fn read(&self, after: u64) -> Result<Option<Page>, JournalError> {
        let state = self.state();
        if after > state.last {
            let reason =
                format!("it ends at entry {}, and a checkpoint follows entry {after}", state.last);
            return Err(JournalError::Damaged(reason));
        } else if after == state.last {
            return Ok(Some(Page { entries: Vec::new(), last: after }));
        }
        state.page(after).map_err(|error| self.explain(error))
    }

    fn wait(&self, after: u64, patience: Duration) {
        drop(self.appended.wait_timeout_while(self.state(), patience, |state| state.last <= after));
    }

    fn trim(&self, position: u64) -> Result<(), JournalError> {
        let mut state = self.state();
        let trimmed = state.write(|entries| entries.retain_in(..position, |_, _| false));
        trimmed.inspect_err(|_| _ = self.reopen(&mut state)).map_err(|error| self.explain(error))
    }

    fn checkpoints(&self) -> Result<Vec<Mark>, JournalError> {
        let failed = |error| storage(format!("{}: {error}", self.folder.path().display()));
        let files: Result<Vec<_>, _> = fs::read_dir(self.folder.path()).and_then(Iterator::collect);
        let names = files.map_err(failed)?.into_iter().map(|file| file.file_name());
        Ok(names.filter_map(|name| Mark::from_name(name.to_str()?)).collect())
    }

    fn load(&self, mark: Mark) -> Result<Vec<u8>, JournalError> {
        let gone = || storage(format!("{} is gone", mark.name()));
        self.folder.read(&mark.name()).map_err(storage)?.ok_or_else(gone)
    }

    fn keep(&self, mark: Mark, checkpoint: &[u8]) -> Result<(), JournalError> {
        self.folder.write(&mark.name(), checkpoint).map_err(storage)
    }

    fn discard(&self, mark: Mark) -> Result<(), JournalError> {
        fs::remove_file(self.folder.file(&mark.name())).map_err(storage)
    }
}
