//! Invalid prints are compile errors at the call site. `TRYBUILD=overwrite` updates the expected messages.

#[test]
fn invalid_prints_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/format_errors/*.rs");
}
