//! Small programs whose stdout, stderr and exit status the tests check.

use gpu_algos::prelude::*;
use std::cell::RefCell;
use std::sync::OnceLock;

fn main() {
    let name = std::env::args().nth(1).expect("the first argument must be a scenario name");
    match name.split(':').collect::<Vec<_>>()[..] {
        ["hello"] => counting(0..3).for_each(|i| dprintf!("%d\n", i)),
        ["between-host-lines"] => {
            println!("A");
            DeviceVec::from([1, 2, 3, 4]).for_each(|v| dprintf!("line %d\n", v));
            println!("B");
        }
        ["both-streams"] => DeviceVec::from([1, 2]).for_each(|v| {
            dprintln!("out {v}");
            deprintln!("err {v}");
        }),
        ["bytes"] => {
            DeviceVec::from("é€".as_bytes()).zip(counting(250..255u8)).for_each(|(utf8_byte, raw_byte)| {
                dprintf!("%c", utf8_byte);
                if raw_byte == 254 {
                    dprintf!("%c%c", raw_byte, 0xe2u8);
                }
            })
        }
        ["written-on-return"] => {
            counting(0..3).for_each(|i| dprintf!("%d", i));
            std::process::abort();
        }
        ["print-then-panic"] => counting(0..64).for_each(|i| {
            dprintf!("%d\n", i);
            assert!(i != 7, "seven");
        }),
        ["endless"] => {
            counting(0..1000u64).for_each(|i| (0..u64::MAX).for_each(|j| dprintf!("%d %d\n", i, j)))
        }
        ["stream", element_count, line_count, zero_count] => {
            print_numbers([element_count, line_count, zero_count].map(|n| n.parse().unwrap()))
        }
        ["idle-while-output-waits", element_count, line_count] => std::thread::scope(|scope| {
            scope.spawn(|| print_numbers([element_count.parse().unwrap(), line_count.parse().unwrap(), 0]));
            std::thread::sleep(std::time::Duration::from_secs(2));
            gpu_algos::synchronize();
            eprintln!("idle");
        }),
        ["stdout-is-locked"] => {
            let _lock = std::io::stdout().lock();
            let worker = std::thread::spawn(|| {
                DeviceVec::from([1, 2]).for_each(|v| {
                    if v == 3 {
                        dprintln!("{v}");
                    }
                });
                gpu_algos::capture(|| DeviceVec::from([1, 2]).for_each(|v| dprint!("{v}")))
            });
            println!("{}", worker.join().unwrap());
        }
        ["three-dimensional-grid"] => Grid::new([5, 4, 3], [2, 2]).launch(|thread| {
            let grid_dim = [thread.grid_dim_x(), thread.grid_dim_y(), thread.grid_dim_z()];
            dprintln!("{} {:?} {grid_dim:?}", thread.index(), thread.index_3d());
            assert!(thread.index() != 201 && thread.index() != 239);
        }),
        ["vectors-outlive-main"] => {
            static GLOBAL: OnceLock<DeviceVec<u32>> = OnceLock::new();
            thread_local!(static LOCAL: RefCell<Option<DeviceVec<u32>>> = const { RefCell::new(None) });
            LOCAL.set(Some(GLOBAL.get_or_init(|| DeviceVec::filled(1000, 1)).transform(|v| v + 1)));
        }
        ["calls"] => {
            let widened = DeviceVec::from([1u32; 1000]).transform(u64::from);
            assert!(widened.all(|n| n == 1) && widened.to_vec().len() == 1000);
        }
        ["fault"] => DeviceVec::from([8usize]).for_each(|address| {
            dprintln!("before the fault");
            // SAFETY: deliberately unsound. Address 8 is unmapped, so that the write causes a device fault.
            unsafe { (address as *mut u32).write_volatile(1) };
        }),
        _ => panic!("unknown scenario {name}"),
    }
}

/// Prints `element_count * line_count` consecutive numbers, each with `zero_count` leading zeros. Then writes
/// to stderr the increase of the peak resident set size and the allocated device memory, both in MiB.
fn print_numbers([element_count, line_count, zero_count]: [u64; 3]) {
    let read_peak_mib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() >> 10
    };
    let device = Device::current();
    let initial_peak_mib = read_peak_mib();
    let print_number = |number: u64| match zero_count as usize {
        0 => dprintf!("%d\n", number),
        zero_count => dprintf!("%s%d\n", &[b'0'; 256][..zero_count], number),
    };
    counting(0..element_count).for_each(|i| (0..line_count).for_each(|j| print_number(i * line_count + j)));
    let memory = device.memory_use();
    eprintln!("{} {}", read_peak_mib() - initial_peak_mib, (memory.live_bytes + memory.cached_bytes) >> 20);
}
