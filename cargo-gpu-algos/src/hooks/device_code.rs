//! Compiles a binary's kernels into an additional object file for the linker.

use super::linker::Settings;
use crate::analysis::Inputs;
use crate::compile::{self, Outcome};
use crate::files;
use anyhow::{Result, bail};
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub const COMMAND: &str = "device-code";

/// `arguments` are rustc's output directory, a file that lists the linked libraries, and the path of the
/// object file to write. Writes nothing if there are no kernels.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let [work_directory, libraries, object] = arguments else {
        bail!("`{COMMAND}` is an internal command, and takes 3 arguments")
    };
    let settings = Settings::from_environment();
    let mut paths = list_bitcode_files(Path::new(work_directory), settings.is_incremental)?;
    paths.extend(files::read_text(Path::new(libraries))?.lines().map(PathBuf::from));
    let mapped = paths.iter().map(|path| files::map_file(path)).collect::<Result<Vec<_>>>()?;

    let inputs = Inputs::new(mapped.iter().map(|file| &file[..]))?;
    match compile::compile_binary(&inputs, settings.cache_directory.as_deref())? {
        Outcome::NoKernels => {}
        Outcome::Section(section) => files::write_file(Path::new(object), build_object(section)?)?,
        Outcome::Rejected(diagnostics) => {
            diagnostics.iter().for_each(|diagnostic| println!("{}", diagnostic.to_json()));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the bitcode files that `-Csave-temps` wrote, in order of precedence.
fn list_bitcode_files(work_directory: &Path, is_incremental: bool) -> Result<Vec<PathBuf>> {
    // An incremental build is unoptimized, and has no other bitcode for the units that it reused.
    let crate_suffix = if is_incremental { ".rcgu.bc" } else { ".rcgu.no-opt.bc" };
    // With link-time optimization, the libraries are in this directory instead of on the command line.
    let suffixes = [crate_suffix, ".rcgu.lto.input.bc", ".rcgu.o.rcgu.thin-lto-input.bc"];
    let paths = files::list_directory(work_directory)?;
    let filter_by_suffix =
        |suffix| paths.iter().filter(move |file| files::file_name(file).ends_with(suffix)).cloned();
    Ok(suffixes.into_iter().flat_map(filter_by_suffix).collect())
}

/// Returns an ELF object file whose kernel section contains `contents`.
fn build_object(contents: Vec<u8>) -> Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let id =
        object.add_section(Vec::new(), gpu_kernels::abi::image::SECTION.into(), SectionKind::ReadOnlyData);
    let section = object.section_mut(id);
    section.flags =
        SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_ALLOC | elf::SHF_GNU_RETAIN };
    section.set_data(contents, 8);
    // Without this section the linker would make the stack executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    Ok(object.write()?)
}
