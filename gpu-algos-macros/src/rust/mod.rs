//! Expands prints with Rust format strings.
//!
//! The format string is passed to `format_args!` unchanged, so its errors and its output are std's.

mod parse;

use crate::call::{Call, Expression, Record, output_ident};
use parse::Key;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lit;

/// Expands `call` to a print of its text followed by `suffix`.
pub fn expand(call: &Call, suffix: &str) -> TokenStream {
    let Call { library, format, .. } = call;
    let mut arguments: Vec<_> = call.arguments.iter().map(Argument::from_explicit).collect();
    let is_literal = match format.literal() {
        Some(Lit::Str(literal)) => {
            if mark_uses(&mut arguments, &literal.value(), literal.span()).is_none() {
                let arguments = &call.arguments;
                return quote!(::std::print!(#format #(, #arguments)*));
            }
            true
        }
        _ => false,
    };

    let mut records = Vec::new();
    let mut operands = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let (binding, span) = (argument.value.binding(index), argument.value.span());
        let mut record = |value| Record::push(&mut records, value, span).into_token_stream();
        let value = quote!(#library::__referent!(#binding));
        let address = quote_spanned!(span=> &#library::format::rust::Pointer::address(#binding));
        let operand = match (argument.as_pointer, argument.as_value) {
            (true, false) => {
                let address = record(address);
                quote!(*#address)
            }
            (true, true) => {
                let (address, value) = (record(address), record(value));
                quote_spanned!(span=> #library::format::rust::WithAddress(*#address, #value))
            }
            _ if is_literal => record(value),
            // A `{:p}` inside `concat!` must not print the address of the host's copy.
            _ => {
                let value = record(value);
                quote_spanned!(span=> #library::format::rust::WithAddress((), #value))
            }
        };
        let name = argument.name.iter();
        operands.push(quote!(#(#name =)* #operand));
    }

    let out = output_ident();
    let text = quote!(::core::format_args!(#format #(, #operands)*));
    let values: Vec<_> = arguments.into_iter().map(|argument| argument.value).collect();
    call.emit(&values, &records, quote!(#library::format::rust::write(#out, #text, #suffix);))
}

struct Argument {
    name: Option<Ident>,
    value: Expression,
    as_pointer: bool,
    as_value: bool,
}

impl Argument {
    fn new(name: Option<Ident>, value: TokenStream) -> Self {
        Self { name, value: Expression::new(value), as_pointer: false, as_value: false }
    }

    /// Parses `value` or `name = value`.
    fn from_explicit(expression: &Expression) -> Self {
        let is_equals = |tree: &TokenTree| matches!(tree, TokenTree::Punct(sign) if sign.as_char() == '=');
        if let [name, equals, value @ ..] = &expression.0[..]
            && let [TokenTree::Ident(name)] = &Expression::new(name.clone().into()).0[..]
            && is_equals(equals)
            && !value.first().is_some_and(is_equals)
        {
            return Self::new(Some(name.clone()), value.iter().cloned().collect());
        }
        Self::new(None, expression.to_token_stream())
    }

    /// The variable that `{name}` captures. It resolves with the hygiene of the `format` span.
    fn from_capture(name: &str, format: Span) -> Self {
        let cannot_be_raw = matches!(name, "_" | "self" | "Self" | "super" | "crate");
        let name = if cannot_be_raw { Ident::new(name, format) } else { Ident::new_raw(name, format) };
        Self::new(Some(name.clone()), name.into_token_stream())
    }

    fn is_named(&self, expected: &str) -> bool {
        self.name.as_ref().is_some_and(|name| name.to_string().trim_start_matches("r#") == expected)
    }
}

/// Marks how `format` uses each argument, and appends captured ones. Returns `None` if std rejects the call.
fn mark_uses(arguments: &mut Vec<Argument>, format: &str, span: Span) -> Option<()> {
    let explicit_count = arguments.len();
    for usage in parse::find_uses(format)? {
        let index = match usage.key {
            Key::Index(index) => (index < explicit_count).then_some(index)?,
            Key::Name(name) => arguments.iter().position(|other| other.is_named(name)).unwrap_or_else(|| {
                arguments.push(Argument::from_capture(name, span));
                arguments.len() - 1
            }),
        };
        arguments[index].as_pointer |= usage.as_pointer;
        arguments[index].as_value |= !usage.as_pointer;
    }
    Some(())
}
