//! Profiles, flags, wrappers, linkers and toolchains.

use crate::layouts::{add_indirect_library, run_doctests};
use crate::support::{Project, assert_contains, expect_success};
use std::env;

/// Builds kernels in a program and in a library, under these settings of a profile.
fn check_profile(label: &str, profile: &str, settings: &str) {
    let library = format!("{label}-library");
    for project in [Project::new(label), add_indirect_library(Project::new(&library))] {
        project.append("Cargo.toml", &format!("[profile.{profile}]\n{settings}"));
        project.build_and_check(&format!("build --profile {profile}"), &project.name);
    }
}

#[test]
#[ignore = "slow: rebuilds every dependency"]
fn thin_lto() {
    check_profile("thin-lto", "release", "lto = 'thin'");
}

#[test]
#[ignore = "slow: rebuilds every dependency"]
fn fat_lto() {
    check_profile("fat-lto", "release", "lto = 'fat'\ncodegen-units = 1");
}

#[test]
#[ignore = "slow: rebuilds every dependency"]
fn panics_that_abort() {
    check_profile("abort", "release", "panic = 'abort'");
}

#[test]
#[ignore = "slow: rebuilds every dependency"]
fn optimized_for_size_and_stripped() {
    check_profile("small", "release", "opt-level = 'z'\nstrip = true");
}

#[test]
fn settings_of_the_program_alone() {
    for (label, settings) in [
        ("stripped", "strip = true\ndebug = false"),
        ("line-tables", "debug = 'line-tables-only'"),
        ("split-debuginfo", "split-debuginfo = 'unpacked'"),
    ] {
        let project = Project::new(label);
        project.append("Cargo.toml", &format!("[profile.dev.package.{label}]\n{settings}"));
        project.build_and_check("build", label);
    }
}

#[test]
#[ignore = "slow: rebuilds every dependency, and glam"]
fn rustflags_for_this_cpu() {
    let project = Project::new("native").with_variable("RUSTFLAGS", "-C target-cpu=native");
    project.append("Cargo.toml", "glam = '0.34'");
    project.write("src/main.rs", include_str!("../fixtures/glam.rs"));
    project.build_and_check("build", "native-dev");
    project.build_and_check("build --release", "native-release");
}

/// A project whose program checks that the coverage counters record a closure's calls on the CPU.
fn create_coverage_project(name: &str) -> Project {
    let project = Project::new(name);
    project.write("src/main.rs", include_str!("../fixtures/coverage.rs"));
    // Otherwise instrumented build scripts write their profiles into their packages' source directories.
    let profile_path = project.root.join("%m.profraw");
    project.with_variable("LLVM_PROFILE_FILE", profile_path)
}

#[test]
fn coverage_of_the_program_alone() {
    let project = create_coverage_project("program-coverage");
    // The bitcode of an incremental build has counter updates; any other has `llvm.instrprof` intrinsics.
    for incremental in [true, false] {
        let setting = format!("--config profile.dev.package.program-coverage.incremental={incremental}");
        expect_success(&mut project.cargo(&format!("rustc {setting} -- -Cinstrument-coverage")));
        project.run_checks(&project.target.join("debug/program-coverage"), "program-coverage", &[]);
    }
}

#[test]
#[ignore = "slow: rebuilds every dependency twice"]
fn rustflags_for_coverage() {
    let project = create_coverage_project("coverage").with_variable("RUSTFLAGS", "-Cinstrument-coverage");
    project.build_and_check("build", "coverage-dev");
    project.build_and_check("build --release", "coverage-release");
}

#[test]
#[ignore = "slow: rebuilds every dependency; needs gcc, ld.bfd and ld.gold"]
fn another_linker() {
    let project = Project::without_init("linker").with_fresh_target();
    let settings = "[target.x86_64-unknown-linux-gnu]\nlinker = 'tools/my-gcc'\nrustflags = ['-Clink-arg=-fuse-ld=bfd']\n";
    project.write(".cargo/config.toml", settings);
    project.write("tools/my-gcc", "#!/bin/sh\necho \"$@\" >> \"$0.log\"\nexec gcc \"$@\"\n");
    expect_success(project.create_command("chmod").args(["+x", "tools/my-gcc"]));
    project.init();
    project.build_and_check("build", "linker-bfd");
    assert_contains(&project.read("tools/my-gcc.log"), ".ptx.o");

    expect_success(&mut project.cargo("rustc -- -Clink-arg=-fuse-ld=gold"));
    project.run_checks(&project.target.join("debug/linker"), "linker-gold", &[]);
    run_doctests(&project, "test --doc");
}

/// A project with an sccache server of its own, which is stopped on drop.
struct WithSccache(Project);

impl Drop for WithSccache {
    fn drop(&mut self) {
        let _ = self.0.create_command("sccache").arg("--stop-server").output();
    }
}

#[test]
#[ignore = "slow: rebuilds every dependency three times; needs sccache on PATH"]
fn sccache_by_environment_and_by_config() {
    let private = tempfile::tempdir().unwrap();
    let project = Project::without_init("sccache").with_fresh_target();
    let project = project.with_variable("SCCACHE_DIR", private.path().join("cache"));
    let server = WithSccache(project.with_variable("SCCACHE_SERVER_UDS", private.path().join("socket")));
    let project = &server.0;
    let build = || expect_success(project.cargo("build").env("RUSTC_WRAPPER", "sccache"));

    // Cache entries from before `init` have no bitcode, and must not be reused.
    build();
    project.init();
    build();
    project.run_checks(&project.target.join("debug/sccache"), "sccache-environment", &[]);

    expect_success(&mut project.cargo("clean"));
    expect_success(project.create_command("sccache").arg("--zero-stats"));
    project.append(".cargo/config.toml", "rustc-wrapper = 'sccache'");
    project.build_and_check("build", "sccache-config");
    assert_contains(
        &expect_success(project.create_command("sccache").arg("--show-stats")),
        "Cache hits (Rust)",
    );
}

fn check_toolchain(project: &Project) {
    project.build_and_check("build", &format!("{}-dev", project.name));
    project.build_and_check("build --release", &format!("{}-release", project.name));
    run_doctests(project, "test --doc");
}

#[test]
#[ignore = "slow: rebuilds every dependency; needs rustup's nightly toolchain"]
fn the_nightly_toolchain() {
    let project = Project::new("nightly").with_variable("RUSTUP_TOOLCHAIN", "nightly");
    assert_contains(&expect_success(project.create_command("rustc").arg("-V")), "nightly");
    check_toolchain(&project);
}

#[test]
#[ignore = "slow: rebuilds every dependency; needs GPU_ALGOS_TEST_TOOLCHAIN, the directory of another cargo and rustc"]
fn a_toolchain_from_elsewhere() {
    let mut project = Project::new("toolchain");
    let read_version = |project: &Project| expect_success(project.create_command("rustc").arg("-V"));
    let default_version = read_version(&project);
    project
        .path
        .push(env::var_os("GPU_ALGOS_TEST_TOOLCHAIN").expect("GPU_ALGOS_TEST_TOOLCHAIN is not set").into());
    assert_ne!(read_version(&project), default_version);
    check_toolchain(&project);
}
