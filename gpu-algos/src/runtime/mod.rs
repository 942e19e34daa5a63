//! Builds a [`Backend`](crate::backend::Backend) from the traits of an accelerator's driver: the memory pool,
//! staged transfers, kernel launches, panics and the print log.

mod arguments;
mod block_ranges;
mod completion;
mod control_block;
#[cfg(test)]
mod fake_driver;
mod gpu;
mod launch;
mod pool;
mod print_log;
mod stream;
mod transfer;

pub(crate) use gpu::{MAX_STREAMS, Registry};
pub(crate) use launch::take_loading_time;
pub(crate) use stream::GpuStream;

pub(crate) static CUDA: Registry = Registry::new(&crate::backend::cuda::CudaDriver);
