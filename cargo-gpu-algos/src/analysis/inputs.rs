//! The bitcode of all linker inputs, indexed by symbol.

use super::{names, symbols};
use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use std::collections::{BTreeMap, HashMap};

/// A symbol, with the index in [`Inputs::units`] of its definition.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub unit: usize,
    pub symbol: &'a str,
}

#[derive(Default)]
pub struct Inputs<'a> {
    /// One module for each codegen unit.
    pub units: Vec<&'a [u8]>,
    /// The root of each kernel.
    pub kernels: Vec<Definition<'a>>,
    exported: HashMap<&'a str, usize>,
    /// The symbols of the device runtime's functions, by unqualified name.
    runtime: HashMap<String, &'a str>,
}

impl<'a> Inputs<'a> {
    /// `files` are bitcode or rlibs. Of two definitions, the first takes precedence.
    pub fn new(files: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut inputs = Self::default();
        for file in files {
            if symbols::is_bitcode(file) {
                inputs.units.push(file);
                continue;
            }
            for member in ArchiveFile::parse(file)?.members() {
                inputs.units.extend(extract_bitcode(member?.data(file)?));
            }
        }

        let mut kernels = BTreeMap::new();
        for (unit, bitcode) in inputs.units.iter().enumerate() {
            for symbol in
                symbols::read_definitions(bitcode).context("this rustc's bitcode has no symbol table")?
            {
                if symbol.is_global {
                    inputs.exported.entry(symbol.name).or_insert(unit);
                }
                if names::is_kernel(symbol.name) {
                    // Link-time optimization appends a suffix to each copy.
                    kernels
                        .entry(names::strip_clone_suffix(symbol.name))
                        .or_insert(Definition { unit, symbol: symbol.name });
                } else if let Some(name) = names::parse_runtime_name(symbol.name).filter(|_| symbol.is_global)
                {
                    inputs.runtime.entry(name).or_insert(symbol.name);
                }
            }
        }
        Ok(Self { kernels: kernels.into_values().collect(), ..inputs })
    }

    /// Returns the index of the unit that exports `symbol`.
    pub fn find_defining_unit(&self, symbol: &str) -> Option<usize> {
        self.exported.get(symbol).copied()
    }

    /// Returns the indices of the units that may define or reference `symbol`.
    pub fn find_referencing_units(&self, symbol: &str) -> impl Iterator<Item = usize> {
        (0..self.units.len()).filter(move |&unit| symbols::may_reference(self.units[unit], symbol))
    }

    /// Returns the symbol of the device runtime's function `name`.
    pub fn find_runtime_symbol(&self, name: &str) -> Option<&'a str> {
        self.runtime.get(name).copied()
    }
}

/// Returns the bitcode in the rlib member `member`. Metadata and C objects have none.
fn extract_bitcode(member: &[u8]) -> Option<&[u8]> {
    let read_section = || object::File::parse(member).ok()?.section_by_name(".llvmbc")?.data().ok();
    Some(member)
        .filter(|member| symbols::is_bitcode(member))
        .or_else(read_section)
        .filter(|bytes| symbols::is_bitcode(bytes))
}
