//! The print log's flow control, against a model of the device's protocol that runs inside a blocking launch.

use super::INITIAL_BLOCKS;
use crate::backend::{Backend, ErasedKernel};
use crate::print::{Stream, capture_bytes, emit};
use crate::runtime::launch::LoadedKernel;
use crate::runtime::{GpuStream, fake_driver};
use gpu_kernels::abi::control_block::{Control, OrderKey, Signals};
use gpu_kernels::abi::image::{CaptureField, Image, KernelMetadata};
use gpu_kernels::abi::kernel::{Context, LaunchConfig};
use gpu_kernels::abi::print::log::*;
use gpu_kernels::abi::print::site_id;
use std::mem::offset_of;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Registers a print of one `u32` whose text is its bytes. It panics for `u32::MAX`.
fn register_print() -> PrintHeader {
    fn register<F: for<'a> Fn(&'a u32, &mut Vec<u8>) -> Stream + Copy>(format: F) -> PrintHeader {
        capture_bytes(|| emit(&0, format));
        PrintHeader::new(site_id::<F>(), 1)
    }
    register(|&number, text| {
        assert_ne!(number, u32::MAX, "formatting failed");
        text.extend(number.to_ne_bytes());
        Stream::Out
    })
}

/// Runs blocks of one warp, last block first, in which thread `t` prints `line_count` numbers from
/// `t * line_count + base`. Returns the number of drain requests.
fn run_blocks(context: &Context, block_count: u32, line_count: u32, base: u32) -> u64 {
    // SAFETY: the launch has the control block to itself, and reserves each batch inside the log.
    unsafe {
        let (control, print) = (&mut *pointer::<Control>(context.control), register_print());
        let request = AtomicU64::from_ptr(pointer(control.signals + offset_of!(Signals, drain_request)));
        for (line, block) in
            (0..line_count).flat_map(|line| (0..block_count).rev().map(move |block| (line, block)))
        {
            if control.cursor as u32 as usize + 36 > LOG_WORDS {
                request.store(control.cursor | DRAIN_REQUESTED, SeqCst);
                while request.load(SeqCst) & DRAIN_REQUESTED != 0 {
                    std::thread::yield_now();
                }
                control.cursor = ((control.cursor >> GENERATION_SHIFT) + 1) << GENERATION_SHIFT;
                if request.load(SeqCst) == REPLY_CANCEL {
                    break;
                }
            }
            let batch =
                &mut *pointer::<u64>(control.log).add(control.cursor as u32 as usize).cast::<[u64; 36]>();
            batch[..3].copy_from_slice(&[!0 << 32 | 36, OrderKey::new(block.into(), 0, 0).0, print.0]);
            for lane in 0..32 {
                let thread = (context.block_offset[0] + block) * 32 + lane;
                batch[3 + lane as usize] = (thread * line_count + line).wrapping_add(base).into();
            }
            control.cursor += 36;
        }
        control.cursor >> GENERATION_SHIFT
    }
}

/// Launches a printing kernel of `block_count` blocks, and returns the numbers in its output.
fn launch(stream: &GpuStream, block_count: u32) -> Vec<u32> {
    let metadata = KernelMetadata { flags: KernelMetadata::PRINTS, ..KernelMetadata::default() };
    let fields = &[CaptureField { offset: 0, bytes: 0, reference: 0 }];
    let image = Box::leak(Box::new(Image { id: 0, metadata, fields, name: "", ptx: &[] }));
    let loaded = LoadedKernel { function: Default::default(), image, blocks_per_log: INITIAL_BLOCKS.into() };
    stream.gpu.kernels.write().insert((0, 256), Box::leak(Box::new(loaded)));
    let kernel = ErasedKernel {
        id: 0,
        type_name: "",
        signals_completion: false,
        is_user_kernel: false,
        value: std::ptr::null(),
        run_thread: &|| (),
    };
    let config = LaunchConfig { grid: [block_count, 1, 1], block: [32, 1, 1], shared_bytes: 0 };
    // SAFETY: the fake device reads no argument.
    bytemuck::pod_collect_to_vec(&capture_bytes(|| unsafe { stream.launch(&kernel, config.into()) }.unwrap()))
}

#[test]
fn even_output_is_split_into_ranges_that_fit_the_log() {
    let stream =
        fake_driver::open_stream(|context, config| assert_eq!(run_blocks(context, config.grid[0], 8, 0), 0));
    assert!(launch(stream, 6000).into_iter().eq(0..6000 * 32 * 8));
}

#[test]
fn a_range_that_overflows_is_drained_and_spilled_while_the_launch_blocks() {
    let stream = fake_driver::open_stream(|context, _| assert_eq!(run_blocks(context, 2, 34_000, 0), 2));
    assert!(launch(stream, 2).into_iter().eq(0..2 * 32 * 34_000));
}

#[test]
fn a_replayed_kernel_prints_once() {
    let stream = fake_driver::open_stream(|context, _| {
        // SAFETY: the launch has the control block and the log to itself. A profiler restores both like this.
        unsafe {
            let saved = pointer::<Control>(context.control).read();
            run_blocks(context, 1, 33_000, 7);
            pointer::<Control>(context.control).write(saved);
            pointer::<u64>(saved.log).write_bytes(0, LOG_WORDS);
        }
        run_blocks(context, 1, 33_000, 0);
    });
    assert!(launch(stream, 1).into_iter().eq(0..32 * 33_000));
}

#[test]
fn the_log_works_after_formatting_has_panicked() {
    static BASE: AtomicU64 = AtomicU64::new(u32::MAX as u64);
    let stream = fake_driver::open_stream(|context, config| {
        _ = run_blocks(context, config.grid[0], 1, BASE.load(SeqCst) as u32)
    });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| launch(stream, 500))).is_err());
    BASE.store(0, SeqCst);
    assert!(launch(stream, 3).into_iter().eq(0..96));
    assert_eq!(stream.gpu.free_print_logs.lock().len(), 1);
}
