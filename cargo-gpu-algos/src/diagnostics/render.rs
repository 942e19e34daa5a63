//! Renders an error in rustc's text and JSON formats.

use crate::analysis::paths::{KERNEL_CRATE, LIBRARY_DIRECTORIES};
use crate::analysis::{Unsupported, names};
use crate::llvm::SourceFrame;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};
use std::ops::Range;
use std::path::{Path, PathBuf};

const LABEL: &str = "this runs on the GPU";
/// Path components of the standard library and of dependencies.
const DEPENDENCY_DIRECTORIES: [&str; 5] =
    ["/rustc/", "/cargo/registry/", "/lib/rustlib/", "/registry/src/", "/git/checkouts/"];

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLocation {
    file: PathBuf,
    line: u32,
    /// One-based, or 0 for the whole line.
    column: u32,
}

/// One function in the call chain of an error.
#[derive(Clone)]
pub struct CallFrame {
    pub function: String,
    pub location: Option<SourceLocation>,
}

impl From<SourceFrame> for CallFrame {
    fn from(SourceFrame { subprogram, file, mut line, mut column }: SourceFrame) -> Self {
        let symbol = subprogram.linkage_name();
        let function = if symbol.is_empty() { subprogram.path() } else { names::demangle_base(&symbol) };
        // A doctest's line numbers refer to a generated file. rustdoc passes their offset in this variable.
        let offset = std::env::var("UNSTABLE_RUSTDOC_TEST_LINE").ok().and_then(|text| text.parse().ok());
        if let Some(offset) = offset.filter(|_| names::parse_crate_name(&function) == "rust_out" && line != 0)
        {
            (line, column) = (line.saturating_add_signed(offset), 0);
        }
        Self { function, location: Some(SourceLocation { file, line, column }) }
    }
}

impl CallFrame {
    fn describe(&self) -> String {
        match self.location.as_ref().filter(|_| self.is_user_code()) {
            Some(location) => {
                format!("{} at {}:{}", self.function, format_path(&location.file), location.line)
            }
            None => self.function.clone(),
        }
    }

    /// Whether the location is in code that the user can edit.
    pub fn is_user_code(&self) -> bool {
        let Some(SourceLocation { file, line: 1.., .. }) = &self.location else { return false };
        let mut library_directories = DEPENDENCY_DIRECTORIES.iter().chain(&LIBRARY_DIRECTORIES);
        !library_directories.any(|directory| file.to_string_lossy().contains(directory))
    }
}

pub struct Diagnostic {
    error: Unsupported,
    /// The call chain, starting at the user's closure.
    frames: Vec<CallFrame>,
    /// The location of the innermost frame in user code.
    pub location: Option<SourceLocation>,
    /// Whether to omit this error if the kernel has a primary one, as for an error in a destructor.
    pub is_secondary: bool,
}

impl Diagnostic {
    /// `frames` is the call chain from the kernel to the unsupported operation.
    pub fn new(error: Unsupported, mut frames: Vec<CallFrame>) -> Self {
        frames.drain(..frames.iter().position(CallFrame::is_user_code).unwrap_or(frames.len()));
        frames.dedup_by(|inner, outer| inner.function == outer.function && !inner.is_user_code());
        let user_index = frames.iter().rposition(CallFrame::is_user_code);
        let location = user_index.and_then(|user_index| frames[user_index].location.clone());
        let library_start = user_index.map_or(0, |user_index| user_index + 1);
        let library_frames = &frames[library_start..];
        // Prefer the message for the function that the user called: opening a file, for example, also allocates.
        let error =
            library_frames.iter().find_map(|frame| Unsupported::for_caller(&frame.function)).unwrap_or(error);
        let is_secondary = library_frames.iter().any(|frame| frame.function.starts_with("core::ptr::drop_"));
        if let Some(index) = library_frames.iter().position(|frame| names::is_library_path(&frame.function)) {
            frames.truncate(library_start + index + 1);
        }
        let is_kernel_code = |frame: &CallFrame| names::parse_crate_name(&frame.function) == KERNEL_CRATE;
        frames.retain(|frame| frame.is_user_code() || !is_kernel_code(frame));
        Self { error, frames, location, is_secondary }
    }

    /// The file, line and message. Errors with equal keys are duplicates.
    pub fn sort_key(&self) -> (Option<SourceLocation>, String) {
        let line = self.location.clone().map(|location| SourceLocation { column: 0, ..location });
        (line, self.error.message.clone())
    }

    /// Returns the error in rustc's JSON format. The `rendered` field contains ANSI colors.
    pub fn to_json(&self) -> Value {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.error.message));
        let mut spans = Vec::new();
        if let Some(location) = &self.location {
            let (file, line_number) = (format_path(&location.file), location.line as usize);
            let source = std::fs::read_to_string(&location.file).unwrap_or_default();
            let line = source.lines().nth(line_number - 1).filter(|line| !line.trim().is_empty());
            group = match line {
                Some(line) => {
                    let range = find_underline(line, location.column);
                    spans.push(format_span(&file, line_number, &source, line, &range));
                    let snippet = Snippet::source(line.to_owned()).line_start(line_number).path(file);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(range).label(LABEL)))
                }
                None => group.element(Origin::path(file).line(line_number)),
            };
        }
        if self.frames.len() > 1 {
            let calls: String = self.frames.iter().map(|frame| format!("\n  {}", frame.describe())).collect();
            group = group.element(Level::NOTE.message(format!("it is reached through these calls:{calls}")));
        }
        let rendered = Renderer::styled().render(&[group.element(Level::HELP.message(&self.error.help))]);
        let mut json = format_json_error(&self.error.message, &format!("{rendered}\n\n"));
        json["spans"] = spans.into();
        json["children"] = json!([{
            "level": "help", "message": self.error.help, "rendered": null, "code": null, "spans": [], "children": [],
        }]);
        json
    }
}

/// Returns an error without a source location, in rustc's JSON format.
pub fn format_json_error(message: &str, rendered: &str) -> Value {
    json!({
        "$message_type": "diagnostic", "level": "error", "message": message, "rendered": rendered,
        "code": null, "spans": [], "children": [],
    })
}

/// Returns the JSON span of the bytes `range` of `line`, which must be a subslice of `source`.
fn format_span(file: &str, line_number: usize, source: &str, line: &str, range: &Range<usize>) -> Value {
    let offset = line.as_ptr().addr() - source.as_ptr().addr();
    let to_column = |byte: usize| line[..byte].chars().count() + 1;
    json!({
        "file_name": file, "byte_start": offset + range.start, "byte_end": offset + range.end,
        "line_start": line_number, "line_end": line_number,
        "column_start": to_column(range.start), "column_end": to_column(range.end),
        "is_primary": true, "text": [], "label": LABEL,
        "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
    })
}

/// Formats `file` relative to the workspace root, which is the working directory of rustc under Cargo.
fn format_path(file: &Path) -> String {
    let root = std::env::current_dir().unwrap_or_default();
    file.strip_prefix(root).unwrap_or(file).display().to_string()
}

/// Returns the byte range of `line` to underline: the identifier at `column`, or else the first closure.
fn find_underline(line: &str, column: u32) -> Range<usize> {
    let Some((start, _)) = (column as usize).checked_sub(1).and_then(|index| line.char_indices().nth(index))
    else {
        let start = line.find('|').unwrap_or(line.len() - line.trim_start().len());
        let mut depth = 0;
        let closes_call = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth < 0
        };
        return start..line[start..].find(closes_call).map_or(line.trim_end().len(), |len| start + len);
    };
    let rest = &line[start..];
    let len = rest.find(|c: char| !c.is_alphanumeric() && !"_:!".contains(c)).unwrap_or(rest.len());
    start..start + len.max(rest.ceil_char_boundary(1))
}
