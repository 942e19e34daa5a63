//! Stages a thread's rows in shared memory. Fewer registers raise occupancy, which hides look-back latency.

use super::Slot;
use crate::cell::{DeviceCell, at};
use crate::thread::Thread;
use crate::tuning::{TILE_BYTES_PER_THREAD, TILE_THREADS, stages_in_shared_memory};
use crate::words::Words;

const THREADS: usize = TILE_THREADS as usize;
const CELL_COUNT: usize = THREADS * TILE_BYTES_PER_THREAD / size_of::<Quad>();

/// The unit of a 128-bit shared memory access.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Quad([u32; 4]);

/// A thread's rows: in private cells of shared memory if [`stages_in_shared_memory`], else in registers.
pub(super) struct StagedRows<'block, T, const ROWS: usize, const N: usize> {
    /// Starts at this thread's first cell. The threads' cells are interleaved to avoid bank conflicts.
    cells: &'block [DeviceCell<Quad>],
    registers: [[Slot<T>; N]; ROWS],
}

impl<'block, T: Copy, const ROWS: usize, const N: usize> StagedRows<'block, T, ROWS, N> {
    const IS_SHARED: bool = stages_in_shared_memory(size_of::<T>(), N);
    const QUADS_PER_VECTOR: usize = size_of::<[T; N]>() / size_of::<Quad>();

    /// # Safety
    /// The block has `TILE_THREADS` threads, each creates one instance, and every `row` is below `ROWS`.
    #[inline(always)]
    pub unsafe fn new(thread: Thread<'block>, rows: [[Slot<T>; N]; ROWS]) -> Self {
        if const { !Self::IS_SHARED } {
            return Self { cells: &[], registers: rows };
        }
        // SAFETY: any bytes are a valid `Quad`, and the thread rank is below `THREADS`.
        let cells = unsafe {
            thread.shared::<Quad, [DeviceCell<Quad>; CELL_COUNT]>().get_unchecked(thread.thread_rank()..)
        };
        let mut staged = Self { cells, registers: [[Slot::uninit(); N]; ROWS] };
        unrolled!(row in ROWS => { staged.set(row, rows[row]) });
        staged
    }

    #[inline(always)]
    fn cell(&self, row: usize, quad: usize) -> &DeviceCell<Quad> {
        // SAFETY: a tile layout has at most `TILE_BYTES_PER_THREAD` per thread.
        unsafe { at(self.cells, (row * Self::QUADS_PER_VECTOR + quad) * THREADS) }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> [Slot<T>; N] {
        if const { !Self::IS_SHARED } {
            return self.registers[row];
        }
        let mut quad = Quad([0; 4]);
        // SAFETY: only this thread accesses the cells, and any bits are valid slots.
        unsafe {
            let word = |index: usize| {
                if index.is_multiple_of(4) {
                    quad = self.cell(row, index / 4).read();
                }
                quad.0[index % 4]
            };
            Words::from_fn(word).value()
        }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, vector: [Slot<T>; N]) {
        if const { !Self::IS_SHARED } {
            self.registers[row] = vector;
            return;
        }
        let words = Words::of(vector);
        unrolled!(quad in Self::QUADS_PER_VECTOR => {
            let word = |k: usize| words.word(4 * quad + k);
            // SAFETY: only this thread accesses the cell.
            unsafe { self.cell(row, quad).write(Quad([word(0), word(1), word(2), word(3)])) }
        });
    }
}
