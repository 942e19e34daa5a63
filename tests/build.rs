//! Generates test code: the statements of `docs/porting.md` and `docs/libraries.md`, and the cases of the `effects` test.

#[path = "tests/effects/sample.rs"]
mod sample;

use std::{env, fs, path::PathBuf};

/// Returns the page's first code block, followed by the code in each table's second column.
fn extract_porting_statements(page: &str) -> String {
    let setup = page.split("```").nth(1).and_then(|block| block.strip_prefix("rust")).expect("a Rust block");
    let cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").nth(1));
    let forms = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let blocks: String =
        forms.map(|form| format!("{{ {setup}\n{}; }}\n", form.replace("\\|", "|"))).collect();
    format!("{{ {blocks} }}")
}

fn read_variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=../docs/porting.md");
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let statements = extract_porting_statements(&fs::read_to_string("../docs/porting.md")?);
    fs::write(output_directory.join("porting.rs"), statements)?;

    println!("cargo::rerun-if-changed=../docs/libraries.md");
    let page = fs::read_to_string("../docs/libraries.md")?;
    let blocks: String = page.split("```").filter_map(|block| block.strip_prefix("rust")).collect();
    fs::write(output_directory.join("libraries.rs"), format!("{{ {blocks} }}"))?;

    let seed = read_variable("GPU_ALGOS_TEST_SEED")
        .map_or(0, |text| text.parse().expect("GPU_ALGOS_TEST_SEED must be an integer"));
    let case_count = read_variable("GPU_ALGOS_TEST_CASES").map(|text| match text.as_str() {
        "all" => usize::MAX,
        _ => text.parse().expect("GPU_ALGOS_TEST_CASES must be an integer or `all`"),
    });
    fs::write(output_directory.join("effects.rs"), sample::generate_cases(seed, case_count))
}
