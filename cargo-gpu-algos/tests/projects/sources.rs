//! The crates and the tool as they are published.

use crate::support::{Project, expect_success, find_checkout, format_manifest};
use std::fs;
use std::path::Path;
use std::process::Command;

const LIBRARIES: [&str; 5] = ["host-vector", "gpu-kernels", "gpu-emulator", "gpu-algos-macros", "gpu-algos"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
#[ignore = "slow: rebuilds the library; needs git, and leaves a clone in Cargo's cache"]
fn from_a_git_url() {
    // A repository of its own has the changes that are not committed yet.
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("repository.git");
    let _ = fs::remove_dir_all(&repository);
    expect_success(Command::new("git").args(["init", "--bare"]).arg(&repository));
    for arguments in ["add --all", "-c user.name=test -c user.email=test commit --message test"] {
        let mut git = Command::new("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", find_checkout()).current_dir(find_checkout());
        expect_success(git.args(arguments.split(' ')));
    }

    let project = Project::new("from-git");
    let dependency = format!("gpu-algos = {{ git = 'file://{}' }}", repository.display());
    project.write("Cargo.toml", format_manifest("from-git", 2024, &dependency));
    project.build_and_check("build", "from-git");
}

#[test]
#[ignore = "slow: installs the tool, and rebuilds the library"]
fn from_packages() {
    let mut project = Project::without_init("from-packages");
    let unpacked = tempfile::tempdir().unwrap();
    let directory = |name| unpacked.path().join(format!("{name}-{VERSION}"));
    let packages = LIBRARIES.into_iter().chain(["cargo-gpu-algos"]);

    let mut package = project.cargo("package --no-verify --allow-dirty --manifest-path");
    expect_success(
        package.arg(find_checkout().join("Cargo.toml")).args(packages.clone().flat_map(|name| ["-p", name])),
    );
    for name in packages {
        let archive = project.target.join(format!("package/{name}-{VERSION}.crate"));
        expect_success(Command::new("tar").arg("-xmf").arg(archive).current_dir(&unpacked));
        assert!(
            directory(name).join("LICENSE-MIT").is_file() && directory(name).join("LICENSE-APACHE").is_file()
        );
    }
    let patches = LIBRARIES.map(|name| format!("{name} = {{ path = {:?} }}\n", directory(name))).concat();
    let patches = format!("[patch.crates-io]\n{patches}");

    project.write("patches.toml", &patches);
    let mut install = project.cargo("install --debug --config patches.toml --root installed --path");
    expect_success(install.arg(directory("cargo-gpu-algos")));
    project.path = vec![project.root.join("installed/bin")];
    project.write(
        "Cargo.toml",
        format_manifest("from-packages", 2024, &format!("gpu-algos = '{VERSION}'\n{patches}")),
    );
    project.init();
    project.build_and_check("build", "from-packages");
}
