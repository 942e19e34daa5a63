//! Incremental rebuilds and the kernel cache.

use crate::support::{Project, assert_contains, expect_failure, expect_success};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[test]
fn an_edit_changes_the_ptx() {
    for (label, level) in [("edited", 0), ("edited-optimized", 1)] {
        let project = Project::new(label);
        project.append("Cargo.toml", &format!("[profile.dev.package.{label}]\nopt-level = {level}"));
        let ptx_contains =
            |number| project.build_and_check("build", label).values().any(|ptx| ptx.contains(number));
        assert!(ptx_contains("1000003"));
        project.edit("src/checks.rs", "1_000_003", "1_000_033");
        assert!(ptx_contains("1000033") && !ptx_contains("1000003"));
        // rustc now reuses the units that contain the kernels.
        project.edit("src/main.rs", "check();", "check();\n    println!();");
        assert!(ptx_contains("1000033"));
    }
}

/// Lists the files under `directory` recursively, with their modification times.
fn list_files(directory: &Path) -> BTreeSet<(PathBuf, SystemTime)> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    let add_timestamp =
        |file: PathBuf| BTreeSet::from([(file.clone(), file.metadata().unwrap().modified().unwrap())]);
    entries.flat_map(|entry| if entry.is_dir() { list_files(&entry) } else { add_timestamp(entry) }).collect()
}

/// Lists the tool's files for this project's program.
fn list_cache_files(project: &Project, profile_directory: &str) -> BTreeSet<(PathBuf, SystemTime)> {
    let built = list_files(&project.target.join(profile_directory).join("build").join(&project.name));
    built.into_iter().filter(|(file, _)| file.iter().any(|part| part == ".gpu-algos")).collect()
}

#[test]
fn only_changed_kernels_are_compiled_again() {
    const KERNEL_COUNT: usize = 6;
    let project = Project::new("cached");
    let format_call = |index| format!("    d.transform(|n| [n, 1][n as usize] / 10{index}1);\n");
    let calls: String = (0..KERNEL_COUNT).map(format_call).collect();
    let source =
        format!("use gpu_algos::prelude::*;\nfn main() {{\n    let d = DeviceVec::from([1]);\n{calls}}}\n");
    for (profile, directory) in [("dev", "debug"), ("release", "release")] {
        let count_recompiled = || {
            let before = list_cache_files(&project, directory);
            let program = &project.build(&format!("build --profile {profile}"))[0];
            let after = list_cache_files(&project, directory);
            assert_eq!(after.len(), KERNEL_COUNT, "one file for each kernel, and nothing else: {after:?}");
            (after.difference(&before).count(), project.extract_ptx(program))
        };
        project.write("src/main.rs", &source);
        let first = project.extract_ptx(&project.build(&format!("build --profile {profile}"))[0]);

        project.write("src/main.rs", format!("// A new line.\n{source}"));
        let (recompiled_count, moved) = count_recompiled();
        assert_eq!(recompiled_count, 0);
        assert!(first.iter().all(|(name, ptx)| moved[name] != *ptx), "panics must name the new lines");

        project.edit("src/main.rs", "1021", "77");
        assert_eq!(count_recompiled().0, 1);

        // A new closure renumbers all that follow it.
        project.edit("src/main.rs", "    let d =", "    let _unused = || ();\n    let d =");
        let (recompiled_count, renumbered) = count_recompiled();
        assert_eq!((recompiled_count, renumbered.len()), (0, KERNEL_COUNT));
    }
}

#[test]
fn a_program_without_kernels_leaves_no_cache_files() {
    let project = Project::new("plain");
    project.build("build");
    assert!(!list_cache_files(&project, "debug").is_empty());
    project.write("src/main.rs", "fn main() { gpu_algos::synchronize() }");
    let program = &project.build("build")[0];
    assert_eq!(list_cache_files(&project, "debug"), BTreeSet::new());
    assert_contains(
        &expect_failure(project.cargo("gpu-algos ptx --out ptx").arg(program)),
        "holds no kernels",
    );
}

#[test]
fn a_second_build_does_nothing() {
    let project = Project::new("fresh");
    project.build("build");
    assert!(!expect_success(&mut project.cargo("build")).contains("Compiling"));
}
