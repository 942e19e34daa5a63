//! Caches the compiled kernels of a binary between builds, one file for each.

mod fingerprint;

use crate::analysis::KernelRoot;
use crate::files;
use crate::llvm::Module;
use crate::target::{CompiledKernel, KernelResult};
use anyhow::Result;
use gpu_kernels::abi::image::Image;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub struct Cache<'a> {
    directory: Option<&'a Path>,
    used_paths: Mutex<HashSet<PathBuf>>,
}

impl<'a> Cache<'a> {
    pub fn new(directory: Option<&'a Path>) -> Self {
        Self { directory, used_paths: Mutex::default() }
    }

    pub fn get_or_compile(
        &self,
        module: &Module,
        root: &KernelRoot,
        compile: impl FnOnce() -> Result<KernelResult>,
    ) -> Result<KernelResult> {
        let Some(directory) = self.directory else { return compile() };
        let path = directory.join(fingerprint::compute_fingerprint(module, root)?);
        self.used_paths.lock().expect("the lock is not poisoned").insert(path.clone());
        if let Some(kernel) = read_entry(&path) {
            return Ok(Ok(kernel));
        }
        let result = compile()?;
        if let Ok(CompiledKernel { metadata, ref ptx }) = result {
            // A truncated entry fails to parse, so its kernel is recompiled.
            let mut entry = Vec::new();
            Image { id: 0, metadata, fields: &[], name: "", ptx: ptx.as_bytes() }.write(&mut entry);
            files::write_file(&path, entry)?;
        }
        Ok(result)
    }

    /// Removes the entries that this build did not use.
    pub fn remove_unused(&self) {
        let used_paths = self.used_paths.lock().expect("the lock is not poisoned");
        let Some(directory) = self.directory else { return };
        let entries = files::list_directory(directory).unwrap_or_default();
        for unused in entries.iter().filter(|entry| !used_paths.contains(*entry)) {
            let _ = fs::remove_file(unused);
        }
        // This succeeds only if no entry remains.
        let _ = fs::remove_dir(directory);
    }
}

fn read_entry(path: &Path) -> Option<CompiledKernel> {
    let words: Vec<u64> = bytemuck::pod_collect_to_vec(&fs::read(path).ok()?);
    let image = Image::read_all(&words)?.pop()?;
    Some(CompiledKernel { metadata: image.metadata, ptx: str::from_utf8(image.ptx).ok()?.to_owned() })
}
