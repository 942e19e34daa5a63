//! Quotes the program's source, if its files are readable at run time.

use gpu_kernels::emulation::SourceLocation;
use maud::{Html, html};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, fs};

const MAX_QUOTED_CHARS: usize = 100;

/// The lines of each file. An unreadable file has none.
#[derive(Default)]
pub struct SourceCache(RefCell<FxHashMap<&'static str, Vec<String>>>);

impl SourceCache {
    /// The line number and the code at `site`, or the file name if the source is unavailable.
    pub fn render_label(&self, site: Option<SourceLocation>) -> Html {
        let Some(site) = site else { return html! {} };
        let name = site.file().rsplit(['/', '\\']).next().unwrap_or_default();
        let code = self.read_expression(site).unwrap_or_else(|| name.to_owned());
        html! { span.line { (site.line()) } code data-tip={ (code) "\n" (site) } { (code) } }
    }

    fn read_expression(&self, site: SourceLocation) -> Option<String> {
        let mut files = self.0.borrow_mut();
        let lines = files.entry(site.file()).or_insert_with(|| read_lines(site.file()).unwrap_or_default());
        let line = lines.get((site.line() as usize).checked_sub(1)?)?;
        let (column, _) = line.char_indices().nth((site.column() as usize).checked_sub(1)?)?;
        Some(find_expression(line, column).chars().take(MAX_QUOTED_CHARS).collect())
    }
}

/// `file` is relative to the workspace root, but a test runs in its package's directory, so ancestors are tried.
fn read_lines(file: &str) -> Option<Vec<String>> {
    let current_directory = std::env::current_dir().ok()?;
    let text = current_directory.ancestors().find_map(|root| fs::read_to_string(root.join(file)).ok())?;
    Some(text.lines().map(str::to_owned).collect())
}

/// The index expression whose method is called at `column`, or else the call and the rest of its line.
fn find_expression(line: &str, column: usize) -> &str {
    let mut depth = 0;
    let prefix = line[..column].trim_end_matches(|character: char| {
        depth += i32::from(character == ']');
        let is_inside = depth > 0 || character.is_alphanumeric() || "_.".contains(character);
        depth -= i32::from(character == '[');
        is_inside
    });
    match line[prefix.len()..column].strip_suffix('.') {
        Some(element) if element.ends_with(']') => element,
        _ => line[prefix.len()..].trim_start_matches("thread.").trim_end_matches([';', '{', ' ']),
    }
}

#[cfg(test)]
mod tests {
    use super::find_expression;

    #[test]
    fn extracts_the_receiver_or_the_call() {
        let find = |line: &'static str, method| find_expression(line, line.rfind(method).unwrap());
        assert_eq!(find("tile[i].set(tile[i + step[0]].get());", "get"), "tile[i + step[0]]");
        assert_eq!(find("    self.größe[y][x].set(1);", "set"), "self.größe[y][x]");
        assert_eq!(find("if let Some(x) = input.own(thread) {", "own"), "input.own(thread)");
        assert_eq!(find("let all = block::reduce(t, x, add);", "block"), "block::reduce(t, x, add)");
    }
}
