//! Excludes the source locations of panics from compilation and caching.
//!
//! Otherwise inserting a line in a file would invalidate every kernel below it.

use crate::llvm::{Module, Value};

const PREFIX: &str = "gpu_algos_location_";

/// The `core::panic::Location` constants of a module, in order of first use.
pub struct Locations(Vec<Location>);

struct Location {
    /// The file name, with its NUL terminator.
    file: Vec<u8>,
    /// The length of the file name, then the line and column packed into one word.
    words: [u64; 2],
}

impl Location {
    fn parse(variable: Value) -> Option<Self> {
        let &[file, words] = &variable.initializer()?.operands()[..] else { return None };
        let (file, words) = (file.initializer()?.as_bytes()?, words.as_bytes()?);
        let words: [u64; 2] = bytemuck::try_pod_read_unaligned(&words).ok()?;
        (file.ends_with(b".rs\0") && words[0] == file.len() as u64 - 1).then_some(Self { file, words })
    }
}

impl Locations {
    /// Replaces the constants in `module` by declarations. They are numbered in order of use, which
    /// unrelated edits do not change.
    pub fn extract(module: &Module) -> Self {
        let mut locations = Vec::new();
        for variable in module.instructions().into_iter().flat_map(Value::referenced_globals) {
            if let Some(location) = Location::parse(variable) {
                variable.remove_initializer();
                variable.set_name(&format!("{PREFIX}{}", locations.len()));
                locations.push(location);
            }
        }
        Self(locations)
    }

    /// Replaces the declarations in `ptx` by definitions.
    pub fn restore(&self, ptx: &str) -> String {
        let (mut restored, mut files) = (String::new(), Vec::new());
        for line in ptx.lines() {
            let parse_index =
                |line: &str| line.split_once(PREFIX)?.1.split('[').next()?.parse::<usize>().ok();
            let Some(index) = line.strip_prefix(".extern ").and_then(parse_index) else {
                restored.extend([line, "\n"]);
                continue;
            };
            let Location { file, words: [len, position] } = &self.0[index];
            let file_index = files.iter().position(|&existing| existing == file).unwrap_or(files.len());
            if file_index == files.len() {
                let bytes = file.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
                restored +=
                    &format!(".global .align 1 .b8 file_{file_index}[{}] = {{{bytes}}};\n", file.len());
                files.push(file);
            }
            let words = format!("generic(file_{file_index}), {len}, {position}");
            restored += &format!(".global .align 8 .u64 {PREFIX}{index}[3] = {{{words}}};\n");
        }
        restored
    }
}
