//! `cargo gpu-algos ptx`

use crate::files;
use anyhow::{Context, Result, ensure};
use gpu_kernels::abi::image::{Image, SECTION};
use object::{Object, ObjectSection};
use std::path::Path;

pub fn run(binary: &Path, output_directory: &Path) -> Result<()> {
    let (bytes, binary_name) = (files::map_file(binary)?, binary.display());
    let file = object::File::parse(&*bytes)
        .with_context(|| format!("{binary_name} is not an ELF executable or library"))?;
    let section =
        file.section_by_name(SECTION).map(|section| section.data()).transpose()?.unwrap_or_default();
    let words: Vec<u64> = bytemuck::pod_collect_to_vec(section);
    let images = Image::read_all(&words).with_context(|| {
        format!("the kernels in {binary_name} are corrupt, or from another version of gpu-algos")
    })?;
    ensure!(
        !images.is_empty(),
        "{binary_name} holds no kernels; if it should, run `cargo gpu-algos init` and build again"
    );
    for image in &images {
        let stem: String =
            image.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { ' ' }).take(120).collect();
        let stem = stem.split_whitespace().collect::<Vec<_>>().join("_");
        let path = output_directory.join(format!("{stem}-{:016x}.ptx", image.id as u64));
        files::write_file(&path, image.ptx)?;
        println!("{}", path.display());
    }
    Ok(())
}
