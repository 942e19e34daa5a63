//! Kernels in every kind of target.

use crate::support::{CHECKS, Project, assert_contains, expect_success, format_dependency, format_manifest};
use std::process::Command;

#[test]
fn a_program_in_dev_and_release() {
    let project = Project::new("program");
    assert_eq!(project.build_and_check("build", "dev").len(), 4);
    assert_eq!(project.build_and_check("build --release", "release").len(), 4);
}

/// A workspace whose program depends on gpu-algos and on the library with the kernels only indirectly.
pub fn add_indirect_library(project: Project) -> Project {
    let format_path_dependency = |name| format!("{name} = {{ path = '../{name}' }}");
    let (name, middle, kernels) = (&project.name, "middle", "kernels");
    // Projects share a target directory, where only their versions distinguish these libraries.
    let make_unique = |manifest: String| manifest.replacen("0.1.0", &format!("0.1.0-{name}"), 1);
    project.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'middle', 'kernels']\n");
    project.write("app/Cargo.toml", format_manifest(name, 2024, &format_path_dependency(middle)));
    project.write("app/src/main.rs", "fn main() { middle::run() }");
    project.write(
        "middle/Cargo.toml",
        make_unique(format_manifest(middle, 2021, &format_path_dependency(kernels))),
    );
    project.write("middle/src/lib.rs", "pub fn run() { kernels::check() }");
    project.write("kernels/Cargo.toml", make_unique(format_manifest(kernels, 2021, &format_dependency())));
    project.write("kernels/src/lib.rs", CHECKS);
    project
}

#[test]
fn a_workspace_with_kernels_in_an_indirect_dependency() {
    let project = add_indirect_library(Project::without_init("indirect"));
    expect_success(project.cargo("gpu-algos init").current_dir(project.root.join("app/src")));
    assert_eq!(project.build_and_check("build", "library-dev").len(), 4);
    assert_eq!(project.build_and_check("build --release", "library-release").len(), 4);
}

#[test]
fn unit_tests_integration_tests_benches_and_examples() {
    let project = Project::new("targets");
    let module = "#[path = \"../src/checks.rs\"]\nmod checks;\n";
    let test = "#[test]\nfn test() { checks::check() }";
    project.write("src/main.rs", format!("mod checks;\nfn main() {{ checks::check() }}\n{test}"));
    project.write("tests/integration.rs", format!("{module}{test}"));
    for file in ["benches/bench.rs", "examples/example.rs"] {
        project.write(file, format!("{module}fn main() {{ checks::check() }}"));
    }
    project.append("Cargo.toml", "[[bench]]\nname = 'bench'\nharness = false");
    for (label, arguments) in [
        ("unit-test", "test --no-run --bin targets"),
        ("integration-test", "test --no-run --test integration"),
        ("bench", "bench --no-run --bench bench"),
        ("example", "build --example example"),
    ] {
        let mut programs = project.build(arguments);
        programs.retain(|program| !program.ends_with("targets"));
        project.run_checks(&programs[0], label, &["--nocapture"]);
        assert_eq!(project.extract_ptx(&programs[0]).len(), 4);
    }
}

#[test]
fn variables_with_a_hyphen_in_their_name_reach_rustc() {
    let project = Project::new("with-hyphen");
    project.write("tests/finds.rs", "const _: &str = env!(\"CARGO_BIN_EXE_with-hyphen\");");
    project.build("test --no-run --test finds");
}

/// Gives the package two doctests: one with kernels of its own, and one that uses the library's.
pub fn run_doctests(project: &Project, arguments: &str) {
    let name = project.name.replace('-', "_");
    let doctests = format!("/** ```\n{CHECKS}check();\n```\n\n```\n{name}::checks::check();\n``` */");
    project.write("src/lib.rs", format!("{doctests}\npub mod checks;"));
    assert_contains(&expect_success(&mut project.cargo(arguments)), "2 passed");
}

#[test]
fn doctests_of_edition_2021() {
    let project = Project::new("doctests-2021");
    project.edit("Cargo.toml", "'2024'", "'2021'");
    run_doctests(&project, "test --doc");
}

#[test]
fn merged_doctests_of_edition_2024() {
    let project = Project::new("doctests-2024");
    run_doctests(&project, "test --doc");
    run_doctests(&project, "test --doc --release");
}

#[test]
fn a_staticlib_gets_a_warning() {
    let project = Project::new("archive");
    project.append("Cargo.toml", "[lib]\ncrate-type = ['staticlib']");
    project.write("src/lib.rs", "pub mod checks;");
    assert_contains(&expect_success(&mut project.cargo("build --lib")), "a staticlib gets no device code");
}

#[test]
fn a_cdylib() {
    let project = Project::new("plugin");
    project.append("Cargo.toml", "[lib]\ncrate-type = ['cdylib', 'rlib']");
    project.write(
        "src/lib.rs",
        "mod checks;\n#[unsafe(no_mangle)]\nextern \"C\" fn check() { checks::check() }",
    );
    project.build("build --lib");
    let plugin = project.root.join("plugin.so");
    expect_success(
        Command::new("strip").arg("-o").arg(&plugin).arg(project.target.join("debug/libplugin.so")),
    );
    assert_eq!(project.extract_ptx(&plugin).len(), 4);

    project.write("loader.rs", include_str!("../fixtures/loader.rs"));
    expect_success(project.create_command("rustc").args(["--edition=2024", "loader.rs"]));
    project.run_checks(&project.root.join("loader"), "cdylib", &[]);
}
