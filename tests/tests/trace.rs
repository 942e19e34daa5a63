//! The emulator's trace: its counts against analytically derived values, and its HTML page.

use gpu_algos::prelude::*;
use gpu_algos::{Traffic, bytemuck::Pod, capture, count_traffic, trace};
use gpu_algos_tests::{build_scenario_command, catch_panic_message};
use std::fs::read_to_string;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::NamedTempFile;

fn measure_traffic(body: impl FnOnce()) -> Traffic {
    Device::emulator().scope(|| count_traffic(body))
}

/// The page without its head, whose legend has every class. The output of `body` is discarded.
fn render_page(body: impl FnOnce()) -> String {
    let file = NamedTempFile::new().unwrap();
    capture(|| Device::emulator().scope(|| trace(&file, body)));
    read_to_string(&file).unwrap().split_once("</script>").unwrap().1.to_owned()
}

#[track_caller]
fn assert_contains(page: &str, substrings: &[&str]) {
    for substring in substrings {
        assert!(page.contains(substring), "no {substring:?} in {}", &page[..page.floor_char_boundary(4000)]);
    }
}

/// The actual and ideal transactions when thread `i` of `thread_count` reads the element at `indices[i]`.
fn count_transactions<T: Element + Pod>(thread_count: usize, indices: &[usize]) -> (u64, u64) {
    let traffic = measure_traffic(|| {
        let (mut numbers, indices) = (DeviceVec::<T>::zeroed(4096), DeviceVec::from(indices));
        let (cells, indices) = (numbers.cells(), indices.view());
        Grid::new(1, thread_count).launch(|t| _ = indices.as_slice().get(t.index()).map(|&i| cells[i].get()));
    });
    assert_eq!((traffic.bank_conflicts, traffic.uncounted_accesses), (0, 0));
    (traffic.transactions, traffic.ideal_transactions)
}

#[test]
fn transactions_count_the_sectors_that_a_warp_accesses() {
    let make_indices =
        |first: usize, stride: usize, count| (0..count).map(|i| first + i * stride).collect::<Vec<_>>();
    // 128 contiguous bytes, in any order.
    assert_eq!(count_transactions::<u32>(32, &make_indices(0, 1, 32)), (4, 4));
    assert_eq!(count_transactions::<u32>(32, &(0..32).rev().collect::<Vec<_>>()), (4, 4));
    // Bytes 4 to 131 span five sectors.
    assert_eq!(count_transactions::<u32>(32, &make_indices(1, 1, 32)), (5, 4));
    assert_eq!(count_transactions::<u32>(32, &make_indices(0, 2, 32)), (8, 4));
    assert_eq!(count_transactions::<u32>(32, &make_indices(0, 64, 32)), (32, 4));
    // Lanes share a sector, but warps do not.
    assert_eq!(count_transactions::<u32>(64, &make_indices(9, 0, 64)), (2, 2));
    // A full warp, and 9 lanes with 36 bytes.
    assert_eq!(count_transactions::<u32>(64, &make_indices(0, 1, 41)), (6, 6));
    assert_eq!(count_transactions::<u8>(32, &make_indices(0, 1, 32)), (1, 1));
    // Bytes 24 to 35 straddle two sectors.
    assert_eq!(count_transactions::<[u32; 3]>(32, &[2]), (2, 1));
}

/// The bank conflicts when lane `i` of a warp writes element `i * stride`.
fn count_conflicts<T: Element + Pod>(stride: usize) -> u64 {
    let launch =
        || Grid::new(1, 32).launch(|t| shared_array![t, T; 1056][t.index() * stride].set(T::zeroed()));
    measure_traffic(launch).bank_conflicts
}

#[test]
fn bank_conflicts_count_the_passes_beyond_the_minimum() {
    // The words fall in 32 / gcd(stride, 32) banks.
    assert_eq!([1, 2, 3, 8, 32, 33].map(count_conflicts::<u32>), [0, 1, 0, 7, 31, 0]);
    // Four bytes share a word.
    assert_eq!([1, 4, 8].map(count_conflicts::<u8>), [0, 0, 1]);
    // 64 words need two passes anyway. With a stride of 2 they are in 16 banks, and with 16 in two.
    assert_eq!([1, 2, 16].map(count_conflicts::<u64>), [0, 2, 30]);
}

#[test]
fn reads_of_one_word_are_broadcast_and_updates_conflict() {
    let count_conflicts = |is_update: bool| {
        let launch = || {
            Grid::new(1, 32).launch(|thread| {
                let cell = &shared_array![thread, u32; 1][0];
                cell.store(0, Relaxed);
                thread.sync_threads();
                let _ = if is_update { cell.fetch_add(1, Relaxed) } else { cell.get() };
            });
        };
        measure_traffic(launch).bank_conflicts
    };
    assert_eq!([false, true].map(count_conflicts), [0, 31]);
}

#[test]
fn a_naive_transpose_is_counted_over_all_blocks_and_rounds() {
    let transpose = || {
        let (mut matrix, mut transposed) = (DeviceVec::<f32>::zeroed(4096), DeviceVec::<f32>::zeroed(4096));
        let (input, output) = (matrix.cells(), transposed.cells());
        Grid::new([2, 8], [32, 2]).launch(|thread| {
            let [x, first] = thread.index_2d();
            (first..64).step_by(16).for_each(|y| output[x * 64 + y].set(input[y * 64 + x].get()));
        });
    };
    // 128 times, a warp reads 4 sectors and writes 32.
    let traffic = measure_traffic(transpose);
    assert_eq!((traffic.transactions, traffic.ideal_transactions), (128 * 36, 128 * 8));
    let summary = "4608 transactions (ideal 1024)";
    assert_contains(
        &render_page(transpose),
        &[summary, "64 transactions, ideal 8", "Omitted: 14 more blocks"],
    );
}

#[test]
fn tree_reduction_shows_values_and_active_thread_counts() {
    let page = render_page(|| {
        Grid::new(1, 8).launch(|thread| {
            let (tile, rank) = (shared_array![thread, f32; 8], thread.index());
            tile[rank].set(rank as f32 - 0.5);
            for half in [4, 2, 1] {
                thread.sync_threads();
                if rank < half {
                    tile[rank].set(tile[rank].get() + tile[rank + half].get());
                }
            }
        });
    });
    let active: Vec<_> =
        page.split(r#"class="active">"#).map(|rest| rest.split('<').next().unwrap()).collect();
    assert_eq!(active[1..], ["Active", "8", "", "4", "4", "4", "", "2", "2", "2", "", "1", "1", "1"]);
    assert_contains(&page, &["thread 3 reads element 7: 6.5 (bank 7)", "thread 0 writes element 0: 24.0"]);
    // Each of the 14 reads has a line from its write.
    let flows = page.split_once(r#"class="flow" d=""#).unwrap().1.split_once('"').unwrap().0;
    assert_eq!(flows.matches('M').count(), 14);
}

#[test]
fn branches_precede_their_reconvergence_point() {
    let page = render_page(|| {
        let mut numbers = DeviceVec::<i64>::zeroed(100);
        let cells = numbers.cells();
        Grid::new(1, 2).launch(|thread| {
            if thread.index() == 0 {
                cells[70].set(-1)
            } else {
                _ = cells[71].fetch_add(5, Relaxed)
            }
            thread.warp_shuffle_xor(0, 1);
        });
    });
    let steps = ["0 writes element 70: -1", "1 updates element 71 to 5", "0 receives the value of lane 1"];
    assert!(steps.map(|step| page.find(step).expect(step)).is_sorted());
}

#[test]
fn a_race_is_marked_and_still_reported() {
    let race = || {
        let mut numbers = DeviceVec::<u32>::zeroed(9 * 64);
        let cells = numbers.cells();
        Grid::new(9, 64).launch(|thread| {
            let is_faulty = thread.index() == 7 * 64 + 40;
            cells[if is_faulty { 7 * 64 + 5 } else { thread.index() }].set(1);
        });
    };
    let untraced = Device::emulator().scope(|| catch_panic_message(race));
    let page = render_page(|| assert_eq!(catch_panic_message(race), untraced));
    assert_contains(
        &page,
        &[&untraced, "Block 7<strong> failed", "races with thread 5 ", "races with thread 40 "],
    );
    assert_eq!(page.matches(r#"class="error""#).count(), 2);
    assert_eq!(page.matches("writes element").count(), 3 * 64, "the launch continues after the race");
}

#[test]
fn uninitialized_reads_panics_and_deadlocks_are_rendered() {
    let run_case = |kind: u32| {
        let kernel = |thread: Thread| match (kind, thread.index()) {
            (0, 1) => assert_eq!(shared_array![thread, u8; 1][0].get(), 9),
            (1, 1) => panic!("invalid <tag>"),
            (2, 1) => thread.sync_threads(),
            _ => {}
        };
        let mut message = String::new();
        (render_page(|| message = catch_panic_message(|| Grid::new(1, 2).launch(kernel))), message)
    };
    let (page, message) = run_case(0);
    assert!(
        message.starts_with("read of uninitialized shared memory"),
        "expected the first error, got: {message}"
    );
    assert_contains(&page, &["the cell is uninitialized"]);
    assert_contains(&run_case(1).0, &["thread 1 of block 0 panicked: invalid &lt;tag&gt;"]);
    assert_contains(&run_case(2).0, &["a barrier was not reached", "thread 1 waits at a collective"]);
}

#[test]
fn printed_text_is_escaped_and_truncated() {
    let page = render_page(|| {
        Grid::new(1, 1).launch(|_| {
            dprintln!("</script><b>\"bold\" &amp; é");
            dprintf!("%c", 0xffu8);
            dprint!("{:€<1000}", "x");
        });
    });
    assert_contains(
        &page,
        &["<samp>&lt;/script&gt;&lt;b&gt;&quot;bold&quot; &amp;amp; é</samp>", "\u{fffd}", "€…"],
    );
    assert!(!page.contains("<b>") && !page.contains("</script>") && page.len() < 5000);
}

#[test]
fn long_launch_gives_a_bounded_page_that_reports_omissions() {
    let launch = || {
        let mut numbers = DeviceVec::<u32>::zeroed(3 * 1024);
        let cells = numbers.cells();
        Grid::new(3, 1024).launch(|thread| (0..200).for_each(|round| cells.set_own(thread, round)));
    };
    // A block of 1,024 threads records 128 events for each.
    let mut traffic = Traffic::default();
    let page = render_page(|| traffic = count_traffic(launch));
    assert_eq!((traffic.transactions, traffic.uncounted_accesses), (3 * 32 * 128 * 4, 3 * 1024 * 72));
    assert_contains(&page, &["later events of this block", "Omitted: 1 more block.", "omit 221184 later"]);
    assert!(page.len() < 2 << 20, "{} bytes", page.len());
}

#[test]
fn full_page_accepts_only_failed_launches() {
    let launch = |fails: bool| Grid::new(1, 1).launch(|_| assert!(!fails, "the last one fails"));
    let page = render_page(|| {
        (0..150).for_each(|_| launch(false));
        catch_panic_message(|| launch(true));
    });
    assert_eq!((page.matches("<section>").count(), page.matches("<footer>").count()), (101, 1));
    assert_contains(&page, &["Launch 151", "the last one fails"]);
    assert!(page.ends_with("151 launches ran on the emulator. The size limit omits 50 of them.</footer>"));
}

#[test]
fn a_trace_needs_the_emulator_and_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let (path, invalid_path) =
        (directory.path().join("trace.html"), directory.path().join("missing/trace.html"));
    let message = Device::cpu().scope(|| catch_panic_message(|| trace(&path, || ())));
    assert_eq!(message, "a trace needs the emulator, but the device is cpu: set GPU_ALGOS_DEVICE=emulator");
    assert!(!path.exists());
    let message = Device::emulator().scope(|| catch_panic_message(|| trace(&invalid_path, || ())));
    assert!(
        message.starts_with(&format!("cannot write the trace to {}: ", invalid_path.display())),
        "{message}"
    );
}

#[test]
fn environment_variable_traces_every_launch() {
    let directory = tempfile::tempdir().unwrap();
    let run_scenario = |name: &str, device: &str, file: &str| {
        let mut command = build_scenario_command(name);
        command.env("GPU_ALGOS_DEVICE", device).env("GPU_ALGOS_TRACE", directory.path().join(file));
        let output = command.output().unwrap();
        let page = read_to_string(directory.path().join(file)).unwrap_or_default();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), page)
    };
    let (succeeded, output, page) = run_scenario("hello", "emulator", "hello.html");
    assert_eq!((succeeded, output.as_str()), (true, "0\n1\n2\n"));
    assert_contains(&page, &["scenario.rs", "<samp>2</samp>", "1 launch ran"]);
    assert!(!page.contains("http:") && !page.contains("https:") && !page.contains("src="));

    let (succeeded, _, page) = run_scenario("print-then-panic", "emulator", "panic.html");
    assert!(!succeeded && page.contains("panicked: seven"));
    let (succeeded, output, _) = run_scenario("hello", "cpu", "cpu.html");
    assert!(
        !succeeded && output.contains("GPU_ALGOS_TRACE needs the emulator, but the device is cpu"),
        "{output}"
    );
    let (succeeded, output, _) = run_scenario("hello", "emulator", "missing/hello.html");
    assert!(!succeeded && output.contains("cannot write the trace to"), "{output}");
}
