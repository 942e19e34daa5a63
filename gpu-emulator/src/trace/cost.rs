//! The cost model: transactions for device memory, and bank passes for shared memory.

use super::event::{Instruction, Memory};
use super::rows::Row;
use gpu_kernels::emulation::{Access, SourceLocation};
use gpu_kernels::thread::WARP_SIZE;
use std::collections::BTreeSet;
use std::ops::AddAssign;

/// The size of a sector, the aligned unit in which device memory is accessed.
pub const TRANSACTION_BYTES: usize = 32;
pub const BANK_COUNT: usize = 32;
pub const BANK_BYTES: usize = 4;

/// The modeled cost on a GPU of accesses to cells. Caches are not modeled.
///
/// ```
/// # use gpu_emulator::Traffic;
/// fn is_coalesced(traffic: Traffic) -> bool {
///     traffic.transactions == traffic.ideal_transactions
/// }
/// assert!(is_coalesced(Traffic::default()));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The aligned 32-byte sectors of device memory that warps accessed, counted once for each warp-wide access.
    pub transactions: u64,
    /// The number of transactions with ideal coalescing: if the cells of each access were contiguous.
    pub ideal_transactions: u64,
    /// The extra passes through shared memory, caused by lanes that access different words of one bank.
    pub bank_conflicts: u64,
    /// The accesses that the other fields omit, because they exceeded the limit on recorded events.
    pub uncounted_accesses: u64,
}

impl Traffic {
    pub(super) fn from_sites(sites: &[SiteTraffic], access_count: u64) -> Self {
        let mut traffic = Self { uncounted_accesses: access_count, ..Self::default() };
        for SiteTraffic { total, worst, access_count, .. } in sites {
            traffic.uncounted_accesses -= access_count;
            match worst.instruction.memory {
                Memory::Shared => traffic.bank_conflicts += total.excess(),
                Memory::Device => {
                    traffic.transactions += total.actual;
                    traffic.ideal_transactions += total.ideal;
                }
            }
        }
        traffic
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.transactions += other.transactions;
        self.ideal_transactions += other.ideal_transactions;
        self.bank_conflicts += other.bank_conflicts;
        self.uncounted_accesses += other.uncounted_accesses;
    }
}

/// A number of transactions or bank passes.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub actual: u64,
    pub ideal: u64,
}

impl Cost {
    pub fn excess(self) -> u64 {
        self.actual - self.ideal
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.actual += other.actual;
        self.ideal += other.ideal;
    }
}

/// One access by the lanes of one warp.
#[derive(Clone)]
pub struct Request {
    pub instruction: Instruction,
    /// One for each active lane, in ascending order.
    addresses: Vec<usize>,
}

impl Request {
    /// One for each warp that accesses memory in `row`.
    pub fn split_row(row: &Row) -> impl Iterator<Item = Self> {
        let warps =
            row.events.chunk_by(|(_, a), (_, b)| a.rank / WARP_SIZE as u32 == b.rank / WARP_SIZE as u32);
        warps.filter_map(|lanes| {
            let iter_accesses = || lanes.iter().filter_map(|(_, event)| event.access());
            let mut addresses: Vec<_> = iter_accesses().map(|access| access.address).collect();
            addresses.sort_unstable();
            Some(Self { instruction: iter_accesses().next()?.instruction, addresses })
        })
    }

    /// The indices of the aligned `size`-byte units that each lane accesses, with repetitions.
    fn iter_units(&self, size: usize) -> impl Iterator<Item = usize> {
        self.addresses
            .iter()
            .flat_map(move |first| first / size..(first + self.instruction.bytes).div_ceil(size))
    }

    /// The indices of the aligned `size`-byte units that any lane accesses.
    pub fn collect_units(&self, size: usize) -> BTreeSet<usize> {
        self.iter_units(size).collect()
    }

    /// The number of words requested from each bank. A word is broadcast, unless lanes update it atomically.
    pub fn count_bank_loads(&self) -> [u64; BANK_COUNT] {
        let mut loads = [0; BANK_COUNT];
        let add_load = |word: usize| loads[word % BANK_COUNT] += 1;
        match self.instruction.access {
            Access::AtomicUpdate => self.iter_units(BANK_BYTES).for_each(add_load),
            _ => self.collect_units(BANK_BYTES).into_iter().for_each(add_load),
        }
        loads
    }

    /// The maximum number of lanes that update one cell, and are therefore serialized.
    pub fn max_contention(&self) -> usize {
        match self.instruction.access {
            Access::AtomicUpdate => self.group_by_cell().map(<[_]>::len).max().unwrap_or(1),
            _ => 1,
        }
    }

    fn group_by_cell(&self) -> impl Iterator<Item = &[usize]> {
        self.addresses.chunk_by(usize::eq)
    }

    pub fn compute_cost(&self) -> Cost {
        match self.instruction.memory {
            Memory::Device => Cost {
                actual: self.collect_units(TRANSACTION_BYTES).len() as u64,
                ideal: (self.group_by_cell().count() * self.instruction.bytes).div_ceil(TRANSACTION_BYTES)
                    as u64,
            },
            Memory::Shared => {
                let loads = self.count_bank_loads();
                let ideal = loads.iter().sum::<u64>().div_ceil(BANK_COUNT as u64);
                Cost { actual: loads.into_iter().fold(0, u64::max), ideal }
            }
        }
    }
}

/// The total of all requests from one source location.
pub struct SiteTraffic {
    pub site: Option<SourceLocation>,
    pub total: Cost,
    /// The first request with the largest excess cost.
    pub worst: Request,
    worst_excess: u64,
    access_count: u64,
}

impl SiteTraffic {
    /// Adds the accesses of `row`, if it has any, to the totals of its site.
    pub(super) fn add_row(sites: &mut Vec<Self>, row: &Row) {
        let site = row.first().site;
        for request in Request::split_row(row) {
            let is_same = |entry: &Self| entry.worst.instruction == request.instruction && entry.site == site;
            let index = sites.iter().position(is_same).unwrap_or_else(|| {
                sites.push(Self {
                    site,
                    total: Cost::default(),
                    worst: request.clone(),
                    worst_excess: 0,
                    access_count: 0,
                });
                sites.len() - 1
            });
            let (entry, cost) = (&mut sites[index], request.compute_cost());
            entry.total += cost;
            entry.access_count += request.addresses.len() as u64;
            if cost.excess() > entry.worst_excess {
                (entry.worst, entry.worst_excess) = (request, cost.excess());
            }
        }
    }
}
