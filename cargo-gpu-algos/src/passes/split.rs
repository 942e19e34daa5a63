//! Extracts each kernel into a separate module.
//!
//! The driver assembles a whole module at once, so a shared module would delay the first launch of every kernel.

use crate::analysis::{KernelRoot, paths::RUNTIME_HELPERS};
use crate::llvm::{Context, Linkage, Module};
use anyhow::Result;
use rayon::prelude::*;

/// Loading a module takes time proportional to its symbol count, so it is split recursively by this factor.
const SPLIT_FACTOR: usize = 8;

/// Calls `compile` with the module of each of `roots`, in parallel, and returns the results in order.
pub fn map_kernels<R: Send>(
    bitcode: &[u8],
    roots: &[KernelRoot],
    compile: &(impl Fn(&Module, &KernelRoot) -> Result<R> + Sync),
) -> Result<Vec<R>> {
    let results = roots.par_chunks(roots.len().div_ceil(SPLIT_FACTOR)).map(|chunk| {
        let context = Context::new();
        let module = extract_kernels(&context, bitcode, chunk)?;
        match chunk {
            [root] => Ok(vec![compile(&module, root)?]),
            _ => map_kernels(&module.to_bitcode(), chunk, compile),
        }
    });
    Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Returns a module with everything that `roots` and the runtime helpers reach in `bitcode`.
pub fn extract_kernels<'a>(
    context: &'a Context,
    bitcode: &'a [u8],
    roots: &[KernelRoot],
) -> Result<Module<'a>> {
    let symbols: Vec<_> = roots.iter().map(|root| root.symbol.as_str()).chain(RUNTIME_HELPERS).collect();
    extract_symbols(context, bitcode, &symbols)
}

/// Returns a module with everything that `symbols` reach. All definitions in `bitcode` and the result are internal.
pub fn extract_symbols<'a>(context: &'a Context, bitcode: &'a [u8], symbols: &[&str]) -> Result<Module<'a>> {
    let (source, extracted) = (context.load_lazily(bitcode)?, context.create_module());
    source.set_linkages(symbols, Linkage::External)?;
    extracted.link(source)?;
    extracted.set_linkages(symbols, Linkage::Internal)?;
    Ok(extracted)
}
