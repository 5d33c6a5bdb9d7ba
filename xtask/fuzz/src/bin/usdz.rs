//! No usdz file may panic, hang or allocate out of proportion to its size.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use renew_fuzz::{fixtures, read_usd, seed};
use usd_stage::layer::Format;

fuzz_target!(init: seed("usdz", fixtures()), |bytes: &[u8]| -> Corpus {
    if read_usd(bytes, Format::Package) { Corpus::Keep } else { Corpus::Reject }
});
