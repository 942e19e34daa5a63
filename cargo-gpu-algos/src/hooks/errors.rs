//! Forwards the device compiler's errors to the user, as lines of rustc's JSON format.

use crate::diagnostics::format_json_error;
use anyhow::Result;
use std::process::Output;

/// Returns the errors in the output of a device compiler that failed or crashed.
pub fn collect_errors(compiler: &Output) -> String {
    let (diagnostics, mut text) =
        (String::from_utf8_lossy(&compiler.stdout), String::from_utf8_lossy(&compiler.stderr).into_owned());
    if compiler.status.code() != Some(1) {
        let status = compiler.status;
        text = format!("error: the device compiler failed ({status}); this is a bug in gpu-algos\n{text}");
    }
    match text.lines().next() {
        Some(first) => {
            format!("{diagnostics}{}\n", format_json_error(first.trim_start_matches("error: "), &text))
        }
        None => diagnostics.into_owned(),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Format {
    pub as_json: bool,
    pub has_colors: bool,
}

pub fn print_errors(errors: &str, format: Format) -> Result<()> {
    for line in errors.lines() {
        let mut error: serde_json::Value = serde_json::from_str(line)?;
        let mut rendered = error["rendered"].as_str().unwrap_or_default().to_owned();
        if !format.has_colors {
            rendered = anstream::adapter::strip_str(&rendered).to_string();
        }
        if format.as_json {
            error["rendered"] = rendered.into();
            eprintln!("{error}");
        } else {
            eprint!("{rendered}");
        }
    }
    Ok(())
}
