//! File operations whose errors name the file.

use anyhow::{Context, Result};
use memmap2::Mmap;
use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

/// Returns the sorted entries of `directory`.
pub fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot list {}", directory.display()))?;
    paths.sort();
    Ok(paths)
}

/// The last component of `path`.
pub fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

pub fn map_file(path: &Path) -> Result<Mmap> {
    // SAFETY: `path` is a finished build artifact, and Cargo's lock prevents concurrent modification.
    let mapped = fs::File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    mapped.with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes `contents` to `path`, creating missing parent directories.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let result = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    result.with_context(|| format!("cannot write {}", path.display()))
}
