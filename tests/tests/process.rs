//! Process-level behaviour: stdout, stderr, exit status and memory use.

use gpu_algos_tests::build_scenario_command;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

/// Runs `command` to completion, and returns its exit code, stdout and stderr.
fn run_command(command: &mut Command) -> (Option<i32>, Vec<u8>, String) {
    let output = command.output().unwrap();
    (output.status.code(), output.stdout, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn device_output_is_ordered_with_host_output() {
    let expected = b"A\nline 1\nline 2\nline 3\nline 4\nB\n";
    assert_eq!(
        run_command(&mut build_scenario_command("between-host-lines")),
        (Some(0), expected.to_vec(), String::new())
    );
}

#[test]
fn stdout_and_stderr_are_separate() {
    assert_eq!(
        run_command(&mut build_scenario_command("both-streams")),
        (Some(0), b"out 1\nout 2\n".to_vec(), "err 1\nerr 2\n".into())
    );
}

#[test]
fn raw_bytes_are_written_unchanged() {
    assert_eq!(run_command(&mut build_scenario_command("bytes")).1, ["é€".as_bytes(), &[254, 0xe2]].concat());
}

#[test]
fn output_is_flushed_before_the_call_returns() {
    assert_eq!(run_command(&mut build_scenario_command("written-on-return")).1, b"012");
}

#[test]
fn output_before_a_panic_is_written() {
    let (exit_code, stdout, stderr) = run_command(&mut build_scenario_command("print-then-panic"));
    assert_eq!((exit_code, &stdout[..]), (Some(101), &b"0\n1\n2\n3\n4\n5\n6\n7\n"[..]));
    assert_eq!(stderr.matches("seven").count(), 1, "{stderr}");
    assert!(stderr.contains("on element 7"), "{stderr}");
}

#[test]
fn a_broken_pipe_terminates_the_process() {
    let mut child = spawn_piped(&mut build_scenario_command("endless"));
    let first_lines: Vec<_> =
        BufReader::new(child.stdout.take().unwrap()).lines().take(3).map(Result::unwrap).collect();
    assert_eq!(first_lines, ["0 0", "0 1", "0 2"]);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(101));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Broken pipe"));
}

#[test]
fn vectors_may_outlive_main() {
    assert_eq!(
        run_command(&mut build_scenario_command("vectors-outlive-main")),
        (Some(0), Vec::new(), String::new())
    );
}

#[test]
fn an_invalid_device_name_is_an_error() {
    for (name, expected_error) in
        [("cuda:999", "cuda"), ("opencl", "\"opencl\" names no device"), ("cuda:x", "names no device")]
    {
        let (exit_code, stdout, stderr) =
            run_command(build_scenario_command("hello").env("GPU_ALGOS_DEVICE", name));
        assert_eq!((exit_code, stdout), (Some(101), Vec::new()));
        assert!(stderr.to_lowercase().contains(expected_error), "{stderr}");
    }
}

#[test]
fn the_cpu_fallback_prints_a_one_line_notice() {
    let (exit_code, stdout, stderr) = run_command(
        build_scenario_command("hello").env_remove("GPU_ALGOS_DEVICE").env("CUDA_VISIBLE_DEVICES", ""),
    );
    assert_eq!((exit_code, &stdout[..]), (Some(0), &b"0\n1\n2\n"[..]));
    assert!(stderr.starts_with("gpu-algos: running on the CPU") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_device_fault_is_reported_after_earlier_output() {
    let (exit_code, stdout, stderr) =
        run_command(build_scenario_command("fault").env("GPU_ALGOS_DEVICE", "cuda"));
    assert_eq!((exit_code, &stdout[..]), (Some(101), &b"before the fault\n"[..]));
    assert!(stderr.contains("CUDA_ERROR_ILLEGAL_ADDRESS"), "{stderr}");
}

/// Asserts that `child` prints `0..line_count`, and uses at most 256 MiB each of host and device memory.
fn assert_numbers_are_complete(mut child: Child, line_count: u64) {
    let (mut reader, mut expected, mut number) =
        (BufReader::with_capacity(1 << 20, child.stdout.take().unwrap()), 0, 0);
    while let bytes @ [_, ..] = reader.fill_buf().unwrap() {
        for &byte in bytes {
            if byte == b'\n' {
                assert_eq!(number, expected);
                (expected, number) = (expected + 1, 0);
            } else {
                number = number * 10 + u64::from(byte - b'0');
            }
        }
        let len = bytes.len();
        reader.consume(len);
    }
    let report = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert_eq!(expected, line_count, "{report}");
    let peak_mib = report.split_whitespace().map(|mib| mib.parse::<u64>().unwrap()).max().unwrap();
    assert!(peak_mib <= 256, "MiB on the host and on the device: {report}");
}

fn spawn_piped(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn check_streamed_output(element_count: u64, line_count: u64, zero_count: usize) {
    let mut command = build_scenario_command(&format!("stream:{element_count}:{line_count}:{zero_count}"));
    assert_numbers_are_complete(spawn_piped(&mut command), element_count * line_count);
}

#[test]
fn a_million_lines_are_written_in_order() {
    for (element_count, line_count) in [(1_000_000, 1), (1, 1_000_000), (1000, 1000)] {
        check_streamed_output(element_count, line_count, 0);
    }
}

macro_rules! define_memory_bound_tests {
    ($($name:ident: $element_count:literal * $line_count:literal, $zero_count:literal;)*) => {$(
        #[test]
        #[ignore = "long: prints at least 500 MB"]
        fn $name() {
            check_streamed_output($element_count, $line_count, $zero_count);
        }
    )*};
}

define_memory_bound_tests! {
    memory_is_bounded_with_one_line_per_element: 100_000_000 * 1, 0;
    memory_is_bounded_with_200_lines_per_element: 500_000 * 200, 0;
    memory_is_bounded_with_10000_lines_per_element: 10_000 * 10_000, 0;
    memory_is_bounded_with_few_elements: 100 * 1_000_000, 0;
    memory_is_bounded_with_long_lines: 100 * 20_000, 250;
}

/// Pairs of element count and lines per element. With the first, the output of each launched range fits the
/// print log. With the second, it overflows the log.
const THREE_MILLION_LINES: [(u64, u64); 2] = [(3_000_000, 1), (30, 100_000)];

#[test]
#[ignore = "needs a GPU"]
fn output_is_complete_when_the_host_cannot_call_the_driver_during_a_kernel() {
    for variable in ["CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"] {
        for (element_count, line_count) in THREE_MILLION_LINES {
            let mut command = build_scenario_command(&format!("stream:{element_count}:{line_count}:0"));
            assert_numbers_are_complete(spawn_piped(command.env(variable, "1")), 3_000_000);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn no_kernel_runs_while_the_reader_of_stdout_pauses() {
    for (element_count, line_count) in THREE_MILLION_LINES {
        let mut child = spawn_piped(&mut build_scenario_command(&format!(
            "idle-while-output-waits:{element_count}:{line_count}"
        )));
        let mut message = [0; 5];
        child.stderr.as_mut().unwrap().read_exact(&mut message).unwrap();
        assert_eq!(&message, b"idle\n");
        assert_numbers_are_complete(child, 3_000_000);
    }
}

#[test]
fn a_call_that_writes_nothing_to_stdout_does_not_lock_it() {
    assert_eq!(
        run_command(&mut build_scenario_command("stdout-is-locked")),
        (Some(0), b"12\n".to_vec(), String::new())
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_grid_that_is_split_into_ranges_behaves_as_one_launch() {
    let expected =
        run_command(build_scenario_command("three-dimensional-grid").env("GPU_ALGOS_DEVICE", "emulator"));
    assert!(expected.2.contains("thread (1, 0) of block (0, 2, 2), the first of 2"), "{}", expected.2);
    for thread_count in ["1", "12", "45", "160"] {
        let (exit_code, stdout, stderr) = run_command(
            build_scenario_command("three-dimensional-grid")
                .env("GPU_ALGOS_MAX_LAUNCH_THREADS", thread_count),
        );
        assert_eq!((exit_code, stdout), (expected.0, expected.1.clone()));
        assert!(stderr.contains("thread (1, 0) of block (0, 2, 2), the first of 2"), "{stderr}");
    }
    let (_, _, stderr) =
        run_command(build_scenario_command("hello").env("GPU_ALGOS_MAX_LAUNCH_THREADS", "many"));
    assert!(
        stderr.contains("GPU_ALGOS_MAX_LAUNCH_THREADS is \"many\", expected a positive integer"),
        "{stderr}"
    );
}

#[test]
fn the_profile_has_a_line_for_each_call() {
    let capture_profile = |value| {
        String::from_utf8(
            build_scenario_command("calls").env("GPU_ALGOS_PROFILE", value).output().unwrap().stderr,
        )
        .unwrap()
    };
    assert_eq!(capture_profile("0"), "");
    let profile = capture_profile("1");
    let expected = [("upload", 4000), ("for_each", 12_000), ("search", 8000), ("download", 8000)];
    assert_eq!(profile.lines().count(), expected.len(), "{profile}");
    for (line, (name, byte_count)) in profile.lines().zip(expected) {
        assert!(line.starts_with("gpu-algos: tests/src/bin/scenario.rs:"), "{line}");
        assert!(
            line.contains(&format!(": {name} on ")) && line.contains(&format!(" µs, {byte_count} bytes, ")),
            "{line}"
        );
        assert_eq!(line.contains("% of peak bandwidth"), gpu_algos::Device::current().is_gpu());
    }
}
