//! Thread, warp and block indices.

use super::{Thread, WARP_SIZE};
use crate::abi::kernel::Context;
use crate::abi::thread_state;
use crate::arch;

macro_rules! coordinates {
    ($description:literal, $field:ident, $example:literal, $on_device:expr; $($name:ident $axis:literal $index:literal),*) => {$(
        #[doc = concat!($description, ", along ", $axis, ".")]
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        #[doc = concat!("Grid::new([2; 3], [3; 3]).launch(|thread| assert!(thread.", stringify!($name), "() ", $example, "));")]
        /// ```
        #[inline(always)]
        pub fn $name(self) -> usize {
            if !on_device!() {
                return self.emulated.$field[$index] as usize;
            }
            // SAFETY: this runs on a GPU, where every thread has a state.
            let (register, context) = unsafe { (arch::$name(), &(*thread_state::current()).context) };
            $on_device(register, context, $index) as usize
        }
    )*};
}

/// Bounds on a block index and a grid size along each axis. Masking with them lets the optimizer remove
/// overflow checks, as it does for the hardware's registers.
const GRID_MASKS: [u32; 3] = [i32::MAX as u32, u16::MAX as u32, u16::MAX as u32];

#[inline(always)]
fn keep_register(register: u32, _: &Context, _: usize) -> u32 {
    register
}

/// The registers describe only the launch's range of blocks.
#[inline(always)]
fn add_block_offset(register: u32, context: &Context, axis: usize) -> u32 {
    register.wrapping_add(context.block_offset[axis]) & GRID_MASKS[axis]
}

#[inline(always)]
fn read_grid_dim(_: u32, context: &Context, axis: usize) -> u32 {
    context.grid_dim[axis] & GRID_MASKS[axis]
}

impl Thread<'_> {
    coordinates!("The index of this thread in its block", thread, "< 3", keep_register;
        thread_idx_x "x" 0, thread_idx_y "y" 1, thread_idx_z "z" 2);
    coordinates!("The index of this block in the grid", block, "< 2", add_block_offset;
        block_idx_x "x" 0, block_idx_y "y" 1, block_idx_z "z" 2);
    coordinates!("The number of threads in a block", block_dim, "== 3", keep_register;
        block_dim_x "x" 0, block_dim_y "y" 1, block_dim_z "z" 2);
    coordinates!("The number of blocks in the grid", grid_dim, "== 2", read_grid_dim;
        grid_dim_x "x" 0, grid_dim_y "y" 1, grid_dim_z "z" 2);

    /// This thread's global index along x.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| Grid::new(2, 3).launch(|thread| dprint!("{}", thread.index_1d())));
    /// assert_eq!(text, "012345");
    /// ```
    #[inline(always)]
    pub fn index_1d(self) -> usize {
        self.block_idx_x() * self.block_dim_x() + self.thread_idx_x()
    }

    /// This thread's global index, as `[x, y]`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| Grid::new([1, 2], 1).launch(|thread| dprint!("{:?}", thread.index_2d())));
    /// assert_eq!(text, "[0, 0][0, 1]");
    /// ```
    #[inline(always)]
    pub fn index_2d(self) -> [usize; 2] {
        [self.index_1d(), self.block_idx_y() * self.block_dim_y() + self.thread_idx_y()]
    }

    /// This thread's global index, as `[x, y, z]`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new([1, 1, 2], [1, 1, 2]).launch(|thread| assert!(thread.index_3d() <= [0, 0, 3]));
    /// ```
    #[inline(always)]
    pub fn index_3d(self) -> [usize; 3] {
        let [x, y] = self.index_2d();
        [x, y, self.block_idx_z() * self.block_dim_z() + self.thread_idx_z()]
    }

    /// This thread's unique linear index in the launch, ordered by block and then by
    /// [`thread_rank`](Self::thread_rank).
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| Grid::new([1, 2], [2, 2]).launch(|thread| dprint!("{}", thread.index())));
    /// assert_eq!(text, "01234567");
    /// ```
    #[inline(always)]
    pub fn index(self) -> usize {
        let row = self.block_idx_z() * self.grid_dim_y() + self.block_idx_y();
        (row * self.grid_dim_x() + self.block_idx_x()) * self.block_size() + self.thread_rank()
    }

    /// This thread's linear index in its block, with x varying fastest. A warp is 32 consecutive ranks.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, [4, 4]).launch(|t| assert_eq!(t.thread_rank(), t.thread_idx_y() * 4 + t.thread_idx_x()));
    /// ```
    #[inline(always)]
    pub fn thread_rank(self) -> usize {
        if self.library_block.is_some() {
            return self.thread_idx_x();
        }
        let row = self.thread_idx_z() as u32 * self.block_dim_y() as u32 + self.thread_idx_y() as u32;
        (row * self.block_dim_x() as u32 + self.thread_idx_x() as u32) as usize
    }

    /// The number of threads in a block.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, [4, 2]).launch(|thread| assert_eq!(thread.block_size(), 8));
    /// ```
    #[inline(always)]
    pub fn block_size(self) -> usize {
        match self.library_block {
            Some(threads) => threads as usize,
            None => {
                (self.block_dim_x() as u32 * self.block_dim_y() as u32 * self.block_dim_z() as u32) as usize
            }
        }
    }

    /// This thread's index in its warp.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 64).launch(|thread| assert_eq!(thread.lane_id(), thread.thread_idx_x() % 32));
    /// ```
    #[inline(always)]
    pub fn lane_id(self) -> usize {
        self.thread_rank() % WARP_SIZE
    }

    /// This warp's index in its block.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 64).launch(|thread| assert_eq!(thread.warp_id(), thread.thread_idx_x() / 32));
    /// ```
    #[inline(always)]
    pub fn warp_id(self) -> usize {
        self.thread_rank() / WARP_SIZE
    }

    /// The number of threads in this warp: 32, except in a partial last warp.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 40).launch(|thread| assert_eq!(thread.warp_size(), [32, 8][thread.warp_id()]));
    /// ```
    #[inline(always)]
    pub fn warp_size(self) -> usize {
        match self.library_block {
            Some(_) => WARP_SIZE,
            None => (self.block_size() - self.warp_id() * WARP_SIZE).min(WARP_SIZE),
        }
    }
}
