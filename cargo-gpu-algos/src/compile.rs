//! Compiles the bitcode of a binary into one PTX module for each kernel.

use crate::analysis::{Inputs, KernelRoot, names};
use crate::cache::Cache;
use crate::diagnostics::{self, Diagnostic};
use crate::llvm::{self, Module};
use crate::passes::link::{self, DebugInfo};
use crate::passes::split;
use crate::process;
use crate::target::locations::Locations;
use crate::target::{self, CompiledKernel, KernelResult, Rejection, identities};
use anyhow::Result;
use gpu_kernels::abi::image::Image;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// Diagnostics require a second compilation, and one mistake often affects many kernels.
const MAX_EXPLAINED_KERNELS: usize = 32;

pub enum Outcome {
    NoKernels,
    /// The contents of [`gpu_kernels::abi::image::SECTION`].
    Section(Vec<u8>),
    /// At least one kernel cannot run on a GPU.
    Rejected(Vec<Diagnostic>),
}

pub fn compile_binary(inputs: &Inputs, cache_directory: Option<&Path>) -> Result<Outcome> {
    let cache = Cache::new(cache_directory);
    if inputs.kernels.is_empty() {
        cache.remove_unused();
        return Ok(Outcome::NoKernels);
    }
    llvm::initialize(&process::find_sysroot()?)?;
    let (bitcode, roots) = link::link_reachable(inputs, &inputs.kernels, DebugInfo::Strip)?;
    let (results, ids) = rayon::join(
        || split::map_kernels(&bitcode, &roots, &|module, root| compile_cached(module, root, &cache)),
        || identities::evaluate_ids(&bitcode, &roots),
    );
    let (results, ids) = (results?, ids?);

    let rejected = inputs.kernels.iter().zip(&results);
    let rejected = rejected.filter_map(|(kernel, result)| Some((kernel, *result.as_ref().err()?)));
    let rejected: Vec<_> = rejected.take(MAX_EXPLAINED_KERNELS).collect();
    if !rejected.is_empty() {
        let errors = rejected
            .par_iter()
            .map(|&(kernel, reason)| diagnostics::explain_rejection(inputs, kernel, reason));
        let mut errors: Vec<_> = errors.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        errors.sort_by_key(Diagnostic::sort_key);
        errors.dedup_by_key(|error| error.sort_key());
        return Ok(Outcome::Rejected(errors));
    }

    // Two crates may instantiate the same kernel.
    let (mut section, mut written_ids) = (Vec::new(), HashSet::new());
    let kernels = roots.iter().zip(results.into_iter().flatten()).zip(ids);
    for ((root, kernel), id) in kernels.filter(|&(_, id)| written_ids.insert(id)) {
        let ptx = format!("// {}\n{}", names::demangle(&root.symbol).escape_debug(), kernel.ptx).into_bytes();
        let name = &names::format_kernel_name(&root.symbol);
        Image { id, metadata: kernel.metadata, fields: &root.captures.fields, name, ptx: &ptx }
            .write(&mut section);
    }
    cache.remove_unused();
    Ok(Outcome::Section(section))
}

fn compile_cached(module: &Module, root: &KernelRoot, cache: &Cache) -> Result<KernelResult> {
    if !root.captures.errors.is_empty() {
        return Ok(Err(Rejection::Unsupported));
    }
    llvm::set_error_context(names::format_kernel_name(&root.symbol));
    let locations = Locations::extract(module);
    let result = cache.get_or_compile(module, root, || target::compile_kernel(module, root))?;
    Ok(result.map(|kernel| CompiledKernel { ptx: locations.restore(&kernel.ptx), ..kernel }))
}
