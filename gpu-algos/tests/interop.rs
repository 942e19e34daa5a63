//! Algorithms on the buffers and streams of cust and cudarc, and their kernels on a `DeviceVec`.

#![cfg(all(feature = "cudarc", feature = "cust"))]

use gpu_algos::interop::{with_cudarc, with_cust, with_raw_stream};
use gpu_algos::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

const LEN: usize = 1 << 22;
const BLOCK_COUNT: u32 = LEN as u32 / 256;

/// Sleeps for 200 µs, which exposes missing synchronization, and then increments each element.
const INCREMENT_PTX: &str = "
.version 7.0
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 elements) {
    .reg .b32 %r<4>;
    .reg .b64 %d<2>;
    nanosleep.u32 200000;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, %tid.x;
    mad.lo.u32 %r2, %r0, 256, %r1;
    ld.param.u64 %d0, [elements];
    mad.wide.u32 %d1, %r2, 4, %d0;
    ld.u32 %r3, [%d1];
    add.u32 %r3, %r3, 1;
    st.u32 [%d1], %r3;
    ret;
}";

/// Doubles `n`. Its kernel takes milliseconds and cannot panic, so the launch is asynchronous.
fn double_slowly(n: u32) -> u32 {
    (0..3000).fold(n, |n, _| std::hint::black_box(n)).wrapping_mul(2)
}

#[test]
#[ignore = "needs a GPU"]
fn cust_work_is_ordered_with_algorithms() -> cust::error::CudaResult<()> {
    use cust::prelude::{DeviceBuffer, Module, Stream, StreamFlags, launch};
    let _context = cust::quick_init()?;
    let (stream, module) =
        (Stream::new(StreamFlags::NON_BLOCKING, None)?, Module::from_ptx(INCREMENT_PTX, &[])?);
    let increment = |pointer: cust::memory::DevicePointer<u32>| {
        // SAFETY: `pointer` addresses `LEN` elements, one for each thread.
        unsafe { launch!(module.increment<<<BLOCK_COUNT, 256, 0, stream>>>(pointer)) }
    };

    let mut buffer = DeviceBuffer::from_slice(&vec![1u32; LEN])?;
    increment(buffer.as_device_ptr())?;
    with_cust(&stream, |scope| scope.slice_mut(&mut buffer).transform_in_place(double_slowly));
    increment(buffer.as_device_ptr())?;
    let mut device_vec = with_cust(&stream, |scope| scope.slice(&buffer).transform(double_slowly));
    drop(buffer);

    device_vec.transform_in_place(double_slowly);
    with_cust(&stream, |scope| increment(scope.pointer(&mut device_vec)))?;
    assert_eq!(device_vec.count_if(|n| n == 21), LEN);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_work_is_ordered_with_algorithms() -> Result<(), cudarc::driver::DriverError> {
    use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
    let context = CudaContext::new(0)?;
    let increment = context.load_module(INCREMENT_PTX.into())?.load_function("increment")?;
    let config = LaunchConfig { grid_dim: (BLOCK_COUNT, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    let other_stream = context.new_stream()?;
    for stream in [context.default_stream(), context.new_stream()?] {
        let mut buffer = other_stream.clone_htod(&vec![1u32; LEN])?;
        // SAFETY: each launch gets a buffer of `LEN` elements, one for each thread.
        unsafe {
            other_stream.launch_builder(&increment).arg(&mut buffer).launch(config)?;
            with_cudarc(&stream, |scope| scope.slice_mut(&mut buffer).transform_in_place(double_slowly));
            other_stream.launch_builder(&increment).arg(&mut buffer).launch(config)?;
            let mut device_vec = with_cudarc(&stream, |scope| scope.slice(&buffer).transform(double_slowly));
            drop(buffer);
            let _reuses_the_memory = other_stream.alloc_zeros::<u32>(LEN)?;

            with_cudarc(&stream, |scope| {
                stream.launch_builder(&increment).arg(&scope.lend(&mut device_vec)).launch(config)
            })?;
            assert_eq!(device_vec.count_if(|n| n == 11), LEN);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn raw_addresses_round_trip_and_are_validated() {
    let mut numbers = Device::cuda(0).scope(|| DeviceVec::from([3, 1, 2]));
    let host = [0; 3];
    // SAFETY: the null handle is the default stream, and the invalid addresses are rejected before any access.
    unsafe {
        with_raw_stream(0, |scope| {
            let address = scope.lend(&mut numbers) as usize;
            scope.raw_slice_mut::<i32>(address, 3).sort();
            for (invalid_address, expected_error) in
                [(address + 1, "not aligned to 4 bytes"), (host.as_ptr().addr(), "is not that of cuda:0")]
            {
                let payload =
                    catch_unwind(AssertUnwindSafe(|| scope.raw_slice::<i32>(invalid_address, 3).len()))
                        .unwrap_err();
                assert!(payload.downcast_ref::<String>().unwrap().contains(expected_error));
            }
        });
    }
    assert_eq!(numbers, [1, 2, 3]);
}

#[test]
#[ignore = "needs a GPU"]
fn calls_leave_the_current_context_unchanged() {
    use cudarc::driver::{result::ctx, sys};
    let get_current_context = || ctx::get_current().unwrap();
    let mut numbers = Device::cuda(0).scope(|| DeviceVec::from([3, 1, 2]));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // SAFETY: the null handle is the default stream.
            assert_eq!(unsafe { with_raw_stream(0, |scope| scope.device()) }, Device::cuda(0));
            assert_eq!((numbers.sum(), get_current_context()), (6, None));
        });
    });

    let mut other_context = std::ptr::null_mut();
    // SAFETY: `create_context` has the signature of `cuCtxCreate_v2`, and `other_context` is destroyed only
    // after its last use.
    unsafe {
        let create_context: unsafe extern "C" fn(*mut sys::CUcontext, u32, i32) -> u32 =
            *sys::culib().get(b"cuCtxCreate_v2".as_slice()).unwrap();
        assert_eq!(create_context(&mut other_context, 0, 0), 0);
        numbers.sort();
        assert_eq!((numbers.to_vec(), get_current_context()), (vec![1, 2, 3], Some(other_context)));
        sys::cuCtxDestroy_v2(other_context).result().unwrap();
    }
}
