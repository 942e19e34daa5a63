//! Launches a user's kernel.

use crate::device::LaunchOptions;
use crate::error::{Error, OrPanic, check_limit};
use crate::{Device, Thread};
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::thread::UserKernel;

/// A size along one, two or three dimensions: `n`, `[x, y]` or `[x, y, z]`.
///
/// ```
/// assert_eq!(gpu_algos::Extent::from([4, 5]), gpu_algos::Extent::from([4, 5, 1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent([usize; 3]);

impl From<usize> for Extent {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[usize; 2]> for Extent {
    fn from([x, y]: [usize; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[usize; 3]> for Extent {
    fn from(sides: [usize; 3]) -> Self {
        Self(sides)
    }
}

/// A grid of blocks of threads, over which a closure can be launched: CUDA's `<<<blocks, threads>>>`.
///
/// The closure runs once for each [`Thread`], on [`Device::current`]. What it prints comes block by
/// block, within a block from barrier to barrier, and between two barriers thread by thread.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let (x, mut y) = (DeviceVec::from([1.0, 2.0, 3.0]), DeviceVec::from([10.0, 20.0, 30.0]));
/// let (xs, ys) = (x.view(), y.cells());
/// Grid::covering(xs.len(), 256).launch(|thread| {
///     let i = thread.index_1d();
///     if i < xs.len() {
///         ys[i].set(2.0 * xs[i] + ys[i].get());
///     }
/// });
/// assert_eq!(y, [12.0, 24.0, 36.0]);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a grid does nothing until a closure is launched over it"]
pub struct Grid {
    config: LaunchConfig,
    arrival_order: bool,
}

impl Grid {
    /// A grid of `blocks` blocks with `threads` threads each. A grid with no blocks does nothing.
    ///
    /// # Panics
    ///
    /// If a block has no threads, or a size exceeds the limit that every supported GPU has.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new([4, 2], [16, 16]).launch(|thread| assert!(thread.index_2d() <= [63, 31]));
    /// ```
    #[track_caller]
    pub fn new(blocks: impl Into<Extent>, threads: impl Into<Extent>) -> Self {
        let config = check_launch_config(blocks.into().0, check_nonempty(threads.into())).or_panic();
        Self { config, arrival_order: false }
    }

    /// The smallest grid of blocks of `threads` that has at least one thread for each of `items`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::covering(1000, 256).launch(|thread| assert_eq!(thread.grid_dim_x(), 4));
    /// ```
    #[track_caller]
    pub fn covering(items: impl Into<Extent>, threads: impl Into<Extent>) -> Self {
        let (Extent(items), threads) = (items.into(), check_nonempty(threads.into()));
        Self::new([0, 1, 2].map(|axis| items[axis].div_ceil(threads[axis])), threads)
    }

    /// Gives each block shared memory for `len` elements, which [`Thread::dynamic_shared`] returns. Where
    /// the length is a constant, [`shared_array!`](crate::shared_array) is simpler.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 8).with_shared::<u32>(8).launch(|thread| thread.dynamic_shared()[thread.index()].set(1u32));
    /// ```
    pub fn with_shared<T>(self, len: usize) -> Self {
        Self {
            config: LaunchConfig { shared_bytes: len.saturating_mul(size_of::<T>()), ..self.config },
            ..self
        }
    }

    /// Prints in the order in which threads execute their prints, as CUDA's printf does. Nothing is lost.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| Grid::new(5, 2).arrival_order().launch(|t| dprint!("{}", t.index())));
    /// assert_eq!(text.len(), 10);
    /// ```
    pub fn arrival_order(self) -> Self {
        Self { arrival_order: true, ..self }
    }

    /// Runs `kernel` once for each thread.
    ///
    /// # Panics
    ///
    /// If a thread does, or a block needs more shared memory than the device has.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| Grid::new(2, 2).launch(|t| dprint!("{}{} ", t.block_idx_x(), t.thread_idx_x())));
    /// assert_eq!(text, "00 01 10 11 ");
    /// ```
    #[track_caller]
    pub fn launch<F: Fn(Thread) + Sync>(self, kernel: F) {
        let kernel = UserKernel { closure: kernel, dynamic_shared_bytes: self.config.shared_bytes };
        let options = LaunchOptions { arrival_order: self.arrival_order, ..self.config.into() };
        let device = Device::current();
        let _span = crate::profile::enter_span("launch", device, 0);
        // SAFETY: a user's kernel accepts any grid, and each view checks its memory space on access.
        unsafe { device.launch(&kernel, options) }
    }
}

#[track_caller]
fn check_nonempty(Extent(threads): Extent) -> [usize; 3] {
    assert!(!threads.contains(&0), "a block of {threads:?} threads is empty");
    threads
}

fn check_launch_config(grid: [usize; 3], block: [usize; 3]) -> Result<LaunchConfig, Error> {
    let product =
        |sides: [usize; 3]| sides.iter().fold(1u128, |product, &side| product.saturating_mul(side as u128));
    let limits = [
        ("the number of threads in a block", product(block), 1024),
        ("a block's size along z", block[2] as u128, 64),
        ("the number of blocks along x", grid[0] as u128, OrderKey::MAX_BLOCKS),
        ("the number of blocks along y", grid[1] as u128, 65_535),
        ("the number of blocks along z", grid[2] as u128, 65_535),
        ("the number of blocks", product(grid), OrderKey::MAX_BLOCKS),
    ];
    limits.into_iter().try_for_each(|(parameter, value, limit)| check_limit(parameter, value, limit))?;
    Ok(LaunchConfig {
        grid: grid.map(|side| side as u32),
        block: block.map(|side| side as u32),
        shared_bytes: 0,
    })
}
