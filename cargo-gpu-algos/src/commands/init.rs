//! `cargo gpu-algos init`

use crate::{files, process};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use toml_edit::{DocumentMut, Item};

/// The programs that Cargo runs through this tool. clippy requires the first script to be named `rustc`.
pub const PROGRAMS: [&str; 2] = ["rustc", "rustdoc"];

/// Makes Git check the scripts out with LF line endings, even under `core.autocrlf`.
const GIT_ATTRIBUTES: &str =
    "# Written by `cargo gpu-algos init`. The scripts do not run with CRLF line endings.\n* text eol=lf\n";

pub fn run() -> Result<()> {
    ensure!(
        cfg!(unix),
        "device code needs x86-64 Linux or WSL; on this platform, programs run on the CPU and need no setup"
    );
    let root = find_workspace_root()?;
    let config = find_config_path(&root);
    let old_config = if config.exists() { files::read_text(&config)? } else { String::new() };
    let new_config =
        update_config(&old_config).with_context(|| format!("cannot set up {}", config.display()))?;

    files::write_file(&root.join(format_shim_path(".gitattributes")), GIT_ATTRIBUTES)?;
    for program in PROGRAMS {
        let (path, script) =
            (root.join(format_shim_path(program)), include_str!("shim.sh").replace("@PROGRAM@", program));
        if path.exists() && check_script(&path).is_err() {
            println!("Repairing {}.", path.display());
        }
        files::write_file(&path, script)?;
        #[cfg(unix)]
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    if new_config == old_config {
        println!("{} was already set up.", root.display());
    } else {
        files::write_file(&config, new_config)?;
        println!("{} now enables device code. Commit it, with .cargo/gpu-algos.", config.display());
    }
    for problem in super::doctor::find_environment_problems() {
        eprintln!("warning: {problem}");
    }
    Ok(())
}

pub fn find_workspace_root() -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let manifest =
        process::capture_stdout(cargo.args(["locate-project", "--workspace", "--message-format", "plain"]))?;
    let root = Path::new(manifest.trim_end()).parent();
    Ok(root.context("`cargo locate-project` returned no manifest path")?.to_owned())
}

/// Returns the configuration file that Cargo reads. The legacy name takes precedence if both exist.
pub fn find_config_path(root: &Path) -> PathBuf {
    let legacy_path = root.join(".cargo/config");
    if legacy_path.is_file() { legacy_path } else { root.join(".cargo/config.toml") }
}

pub fn format_shim_path(program: &str) -> String {
    format!(".cargo/gpu-algos/{program}")
}

/// Fails if the script at `path` cannot be executed, as after a checkout on Windows.
pub fn check_script(path: &Path) -> Result<()> {
    ensure!(!files::read_text(path)?.contains("\r\n"), "{} has CRLF line endings", path.display());
    #[cfg(unix)]
    ensure!(
        std::os::unix::fs::MetadataExt::mode(&path.metadata()?) & 0o111 != 0,
        "{} is not executable",
        path.display()
    );
    Ok(())
}

/// Returns `config` with `build.rustc` and `build.rustdoc` added, and everything else unchanged.
pub fn update_config(config: &str) -> Result<String> {
    let (byte_order_mark, text) =
        config.split_at(if config.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
    let mut document: DocumentMut = text.parse()?;
    let build = document.entry("build").or_insert_with(toml_edit::table);
    let build = build.as_table_like_mut().context("`build` is not a table")?;
    let mut has_changed = false;
    for program in PROGRAMS {
        match build.get(program).map(Item::as_str) {
            None => {
                has_changed = build.insert(program, toml_edit::value(format_shim_path(program))).is_none()
            }
            Some(Some(path)) if path == format_shim_path(program) => {}
            Some(_) => bail!(
                "`build.{program}` is already set. Remove it, and put that {program} first on PATH instead"
            ),
        }
    }
    Ok(match (has_changed, document.to_string()) {
        (false, _) => config.to_owned(),
        (true, edited) if text.contains("\r\n") => {
            format!("{byte_order_mark}{}", edited.replace("\r\n", "\n").replace('\n', "\r\n"))
        }
        (true, edited) => format!("{byte_order_mark}{edited}"),
    })
}

#[cfg(test)]
mod tests {
    use super::update_config;

    const SETTINGS: &str = "rustc = \".cargo/gpu-algos/rustc\"\nrustdoc = \".cargo/gpu-algos/rustdoc\"\n";

    #[test]
    fn keeps_comments_and_other_settings() {
        let (head, tail) =
            ("# mine\n[build]\nrustc-wrapper = 'sccache' # fast\n", "\n[alias]\nr = \"run\"\n");
        assert_eq!(update_config(&format!("{head}{tail}")).unwrap(), format!("{head}{SETTINGS}{tail}"));
    }

    #[test]
    fn keeps_a_byte_order_mark_and_line_endings() {
        let expected = format!("\u{feff}[build]\njobs = 2\n{SETTINGS}").replace('\n', "\r\n");
        assert_eq!(update_config("\u{feff}[build]\r\njobs = 2\r\n").unwrap(), expected);
    }

    #[test]
    fn a_second_run_changes_nothing() {
        for config in ["", "# only a comment", "build.jobs = 2\n[env]\nA = 'b'", "build = { jobs = 2 }"] {
            let configured = update_config(config).unwrap();
            let parsed: toml_edit::DocumentMut = configured.parse().unwrap();
            assert_eq!(parsed["build"]["rustc"].as_str(), Some(".cargo/gpu-algos/rustc"));
            assert_eq!(update_config(&configured).unwrap(), configured);
        }
    }

    #[test]
    fn rejects_a_config_with_another_compiler() {
        let error = update_config("[build]\nrustc = '/opt/rustc'").unwrap_err();
        assert!(error.to_string().contains("`build.rustc` is already set"));
    }
}
