//! The emulator's allocations, from which a trace converts an address to an element index.
//!
//! A vector may be older than the trace, so all allocations are listed.

use parking_lot::Mutex;
use std::collections::BTreeMap;

/// The size of each allocation in bytes, by its address.
static SIZES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub(crate) fn insert(address: usize, bytes: usize) {
    SIZES.lock().insert(address, bytes);
}

pub(crate) fn remove(address: usize) {
    SIZES.lock().remove(&address);
}

/// Returns the start of the allocation that contains `address`.
pub(super) fn find_start(address: usize) -> Option<usize> {
    let (&start, &bytes) = SIZES.lock().range(..=address).next_back()?;
    (address - start < bytes).then_some(start)
}
