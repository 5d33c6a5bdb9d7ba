//! No usdc file may panic, hang or allocate out of proportion to its size.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use usd_stage::layer::Format;

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if renew_fuzz::read_usd(bytes, Format::Binary) { Corpus::Keep } else { Corpus::Reject }
});
