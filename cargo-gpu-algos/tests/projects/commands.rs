//! The subcommands, and Cargo's commands that need no device code.

use crate::support::{Project, assert_contains, expect_failure, expect_success};
use std::env;

#[test]
fn init_keeps_the_config_and_can_run_twice() {
    let project = Project::without_init("configured");
    let config = "# Mine.\n[alias]\nr = 'run' # short\n\n[build]\njobs = 1\n";
    project.write(".cargo/config.toml", config);
    assert_contains(&expect_failure(&mut project.cargo("gpu-algos doctor")), "run `cargo gpu-algos init`");
    project.init();
    let configured = project.read(".cargo/config.toml");
    assert!(configured.starts_with(config) && configured != config);
    assert_contains(&project.init(), "already");
    assert_eq!(project.read(".cargo/config.toml"), configured);
    assert_contains(&expect_success(&mut project.cargo("gpu-algos doctor")), "is set up");
}

#[test]
fn doctor_reports_scripts_that_cannot_run_and_init_repairs_them() {
    let (project, script_path) = (Project::new("damaged-scripts"), ".cargo/gpu-algos/rustc");
    let script = project.read(script_path);
    let assert_repaired = |expected_error| {
        assert_contains(&expect_failure(&mut project.cargo("gpu-algos doctor")), expected_error);
        assert_contains(&project.init(), "Repairing");
        assert_eq!(project.read(script_path), script);
        expect_success(&mut project.cargo("gpu-algos doctor"));
    };
    project.edit(script_path, "\n", "\r\n");
    assert_repaired("rustc has CRLF line endings; run `cargo gpu-algos init`");
    expect_success(project.create_command("chmod").args(["-x", script_path]));
    assert_repaired("rustc is not executable; run `cargo gpu-algos init`");
}

#[test]
fn a_checkout_with_autocrlf_builds() {
    let project = Project::new("autocrlf");
    let run_git = |arguments: &[&str]| expect_success(project.create_command("git").args(arguments));
    run_git(&["init"]);
    run_git(&["add", "."]);
    std::fs::remove_dir_all(project.root.join(".cargo")).unwrap();
    run_git(&["-c", "core.autocrlf=true", "checkout-index", "--all"]);
    assert_contains(&project.read(".cargo/config.toml"), "\r\n");
    expect_success(&mut project.cargo("gpu-algos doctor"));
    project.build_and_check("build", "autocrlf");
}

#[test]
fn init_outside_a_package_fails() {
    let (project, empty) = (Project::without_init("outside"), tempfile::tempdir().unwrap());
    assert_contains(
        &expect_failure(project.cargo("gpu-algos init").current_dir(&empty)),
        "could not find `Cargo.toml`",
    );
    assert_eq!(empty.path().read_dir().unwrap().count(), 0);
}

#[test]
fn doctor_reports_an_override() {
    let project = Project::new("overridden").with_variable("RUSTC", "rustc");
    assert_contains(&expect_failure(&mut project.cargo("gpu-algos doctor")), "RUSTC overrides");
}

#[test]
fn devices_lists_the_cpu() {
    let output = expect_success(&mut Project::without_init("devices").cargo("gpu-algos devices"));
    assert_contains(&output, "cpu: x86_64 CPU\n  compute units");
}

#[test]
fn ptx_rejects_a_file_that_is_not_a_binary() {
    let output =
        expect_failure(&mut Project::without_init("text").cargo("gpu-algos ptx Cargo.toml --out ptx"));
    assert_contains(&output, "Cargo.toml is not an ELF executable");
}

/// Runs the program on the CPU, and asserts that it has no device code.
fn assert_runs_without_device_code(project: &Project) {
    let output = expect_failure(project.cargo("run").env("GPU_ALGOS_DEVICE", "cpu"));
    assert_contains(&output, "the results are correct on cpu");
    assert_contains(&output, "a kernel has no device code");
}

#[test]
#[ignore = "slow: rebuilds every dependency twice"]
fn init_after_a_build() {
    let project = Project::without_init("late-init").with_fresh_target();
    assert_runs_without_device_code(&project);
    project.init();
    project.build_and_check("build", "late-init");
}

#[test]
#[ignore = "slow: rebuilds every dependency four times; needs clippy, and the tool not to be installed"]
fn a_clone_works_before_and_after_the_tool_is_installed() {
    let mut project = Project::new("clone").with_fresh_target();
    let check_and_document = |project: &Project| {
        for command in ["check", "clippy -- -Dwarnings", "doc --no-deps"] {
            assert_contains(&expect_success(&mut project.cargo(command)), "Finished");
        }
    };
    let with_tool = std::mem::take(&mut project.path);
    let is_missing = |directory: std::path::PathBuf| !directory.join("cargo-gpu-algos").exists();
    assert!(env::split_paths(&env::var_os("PATH").unwrap()).all(is_missing), "the tool is installed");
    check_and_document(&project);
    assert_runs_without_device_code(&project);

    project.path = with_tool;
    check_and_document(&project);
    project.build_and_check("build", "late-install");
}
