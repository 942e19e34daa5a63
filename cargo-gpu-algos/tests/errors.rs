//! Code that cannot run on a GPU fails the build, with the location, the cause and a fix.
//!
//! In a fixture, `//~ a ~ b` expects one error at that line whose text contains `a` and `b`.
//! No other line may have an error.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod support;

use support::{Project, assert_contains, expect_failure};

const PROFILES: [&str; 2] = ["dev", "release"];

#[track_caller]
fn assert_no_internals(output: &str) {
    for internal in ["LLVM", "linking with", "-Wl,", ".rlib", "_RNv", "this is a bug"] {
        assert!(!output.contains(internal), "{internal:?} is in:\n{output}");
    }
}

fn check_errors(project: &Project, fixture: &str, profile: &str) {
    // Errors quote the source, so it must not contain the expected text.
    let lines = fixture.lines().map(|line| line.split_once(" //~ ").unwrap_or((line, "")));
    project.write("src/main.rs", lines.clone().map(|(code, _)| format!("{code}\n")).collect::<String>());
    let output = expect_failure(&mut project.cargo(&format!("build --quiet --profile {profile}")));
    println!("{output}");
    assert_no_internals(&output);

    let mut errors: Vec<_> = output
        .split("\n\n")
        .filter(|error| error.starts_with("error") && !error.contains("could not compile"))
        .collect();
    let (error_count, mut failures) = (errors.len(), Vec::new());
    for (line_number, (code, expected)) in (1..).zip(lines).filter(|(_, (_, expected))| !expected.is_empty())
    {
        let location = format!("--> src/main.rs:{line_number}:");
        let Some(index) = errors.iter().position(|error| error.contains(&location)) else {
            failures.push(format!("no error at line {line_number}"));
            continue;
        };
        let error = errors.remove(index);
        let message_lines: Vec<_> = error.lines().filter(|line| !line.contains(code.trim())).collect();
        let missing =
            expected.split(" ~ ").chain(["= help: "]).filter(|part| !message_lines.join("\n").contains(part));
        failures.extend(missing.map(|part| format!("the error at line {line_number} lacks {part:?}")));
    }
    failures.extend(errors.iter().map(|error| format!("unexpected:\n{error}")));
    assert!(failures.is_empty(), "in {profile}:\n{}", failures.join("\n"));
    assert_contains(&output, &format!("due to {error_count} previous error"));
}

#[test]
fn host_only_code_is_rejected() {
    let project = Project::new("rejected-code");
    for profile in PROFILES {
        check_errors(&project, include_str!("fixtures/rejected_code.rs"), profile);
    }
}

#[test]
fn captures_of_host_memory_are_rejected() {
    let project = Project::new("rejected-captures");
    for profile in PROFILES {
        check_errors(&project, include_str!("fixtures/rejected_captures.rs"), profile);
    }
}

#[test]
#[ignore = "slow: builds cuda_std twice"]
fn stubs_of_cuda_std_are_rejected() {
    let project = Project::new("rejected-stubs");
    project.append("Cargo.toml", "cuda_std = '0.2'");
    for profile in PROFILES {
        check_errors(&project, include_str!("fixtures/rejected_stubs.rs"), profile);
    }
}

#[test]
fn unreachable_host_only_code_is_accepted() {
    let project = Project::new("accepted");
    project.edit("Cargo.toml", "2024", "2018");
    project.write("src/main.rs", include_str!("fixtures/accepted.rs"));
    for profile in PROFILES {
        project.build_and_check(&format!("build --profile {profile}"), &format!("accepted-{profile}"));
    }
}

const PRINTING_SOURCE: &str = "pub fn show() {
    gpu_algos::Sequence::for_each(gpu_algos::counting(0..3), |n| println!(\"{n}\"));
}";

#[test]
fn an_error_in_a_library_points_into_it_until_it_is_fixed() {
    let project = Project::new("rejected-library");
    project.write("src/lib.rs", PRINTING_SOURCE);
    project.write("src/main.rs", "fn main() { rejected_library::show() }");
    for profile in PROFILES.repeat(2) {
        let output = expect_failure(&mut project.cargo(&format!("build --profile {profile}")));
        assert_contains(&output, "--> src/lib.rs:2:");
        assert_contains(&output, "use `dprintln!`");
        assert_no_internals(&output);
    }
    project.edit("src/lib.rs", "println", "gpu_algos::dprintln");
    assert_contains(&support::expect_success(&mut project.cargo("run")), "0\n1\n2\n");
}

#[test]
fn json_errors_have_a_span() {
    let project = Project::new("rejected-json");
    project.write("src/main.rs", PRINTING_SOURCE.replace("show", "main"));
    let output = expect_failure(&mut project.cargo("build --message-format=json"));
    let line = output.lines().find(|line| line.contains("dprintln")).unwrap();
    let span = &serde_json::from_str::<serde_json::Value>(line).unwrap()["message"]["spans"][0];
    assert_eq!((span["file_name"].as_str(), span["line_start"].as_u64()), (Some("src/main.rs"), Some(2)));
    assert_eq!((span["column_start"].as_u64(), span["column_end"].as_u64()), (Some(66), Some(74)));
}

#[test]
fn an_error_in_a_doctest_has_its_location_and_help() {
    let project = Project::new("rejected-doctest");
    project
        .write("src/lib.rs", format!("/** ```\n{PRINTING_SOURCE}\nshow();\n``` */\npub struct Documented;"));
    let output = expect_failure(&mut project.cargo("test --doc"));
    assert_contains(&output, "\nerror: `print!` and `println!` cannot run on a GPU");
    assert_contains(&output, "--> src/lib.rs:3:");
    assert_contains(&output, "use `dprintln!`");
    assert_no_internals(&output);
}
