//! The Rust on each page is an excerpt of that lesson's program, and so is compiled and run.

const INDEX: &str = include_str!("../../README.md");

/// Each lesson's name, page and program.
macro_rules! lessons {
    ($($name:literal)*) => {
        [$((
            $name,
            include_str!(concat!("../../lessons/", $name, ".md")),
            include_str!(concat!("../../examples/lesson_", $name, ".rs")),
        )),*]
    };
}

const LESSONS: &[(&str, &str, &str)] = &lessons! {
    "01_printing" "02_threads" "03_fusion" "04_reduction" "05_scan" "06_compaction" "07_histogram"
    "08_sorting" "09_coalescing" "10_races" "11_joining_text" "12_splitting_text"
};

fn strip_indentation(code: &str) -> Vec<&str> {
    code.lines().map(str::trim_start).collect()
}

#[test]
fn each_page_quotes_its_program() {
    for (name, page, program) in LESSONS {
        let program = strip_indentation(program);
        let blocks: Vec<_> =
            page.split("```rust").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
        assert!(blocks.len() >= 3, "lesson {name} must show a loop, a kernel and a library call");
        for block in blocks {
            let excerpt = strip_indentation(block.trim());
            let is_in_program = program.windows(excerpt.len()).any(|lines| lines == excerpt);
            assert!(is_in_program, "this is on the page of lesson {name}, but not in its program:{block}");
        }
    }
}

#[test]
fn the_index_lists_the_same_lessons() {
    let listed = INDEX.split("](lessons/").skip(1).map(|rest| rest.split_once(".md").unwrap().0);
    assert_eq!(listed.collect::<Vec<_>>(), LESSONS.iter().map(|&(name, ..)| name).collect::<Vec<_>>());
}
