//! Expands prints with C format strings.

mod parse;

use crate::call::{Call, Record, output_ident};
use parse::{Count, Kind, Segment, Specifier};
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{Error, Lit, Result};

pub fn expand(call: &Call) -> Result<TokenStream> {
    let format = match call.format.literal() {
        Some(Lit::Str(literal)) => literal.value().into_bytes(),
        Some(Lit::ByteStr(literal)) => literal.value(),
        Some(Lit::CStr(literal)) => literal.value().into_bytes(),
        _ => return Err(Error::new(call.format.span(), "the format must be a string literal")),
    };
    let segments = parse::parse(&format).map_err(|message| Error::new(call.format.span(), message))?;

    let mut expansion = Expansion { call, records: Vec::new(), used: vec![false; call.arguments.len()] };
    let body = segments.iter().map(|segment| expansion.expand_segment(segment)).collect::<Result<_>>()?;
    if let Some(index) = expansion.used.iter().position(|used| !used) {
        let message = format!("argument {} has no specifier in the format", index + 1);
        return Err(Error::new(call.arguments[index].span(), message));
    }
    Ok(call.emit(&call.arguments, &expansion.records, body))
}

struct Expansion<'a> {
    call: &'a Call,
    records: Vec<Record>,
    used: Vec<bool>,
}

impl Expansion<'_> {
    /// Returns the formatter's statement for `segment`.
    fn expand_segment(&mut self, segment: &Segment) -> Result<TokenStream> {
        let (library, out) = (&self.call.library, output_ident());
        match segment {
            Segment::Text(text) => {
                let text = Literal::byte_string(text);
                Ok(quote!(#out.extend_from_slice(#text);))
            }
            Segment::Specifier(specifier) => {
                let field = self.expand_field(specifier)?;
                let Specifier { text, kind, argument, .. } = specifier;
                let value = self.record_argument(*argument, *kind, &format!("`{text}`"))?;
                let function = format_ident!("write_{}", describe_kind(*kind).0.to_lowercase());
                Ok(quote!(#library::format::c::#function(#out, #field, #value);))
            }
        }
    }

    /// Returns an expression that constructs the `Field` of `specifier`.
    fn expand_field(&mut self, specifier: &Specifier) -> Result<TokenStream> {
        let library = &self.call.library;
        let Specifier { text, flags, conversion, .. } = specifier;
        let flags = Literal::byte_string(flags);
        let mut field = quote!((const { #library::format::c::Field::new(#flags, #conversion) }));
        for (role, count) in [("width", specifier.width), ("precision", specifier.precision)] {
            let method = format_ident!("with_{role}");
            field.extend(match count {
                None => continue,
                Some(Count::Literal(count)) => quote!(.#method(#count)),
                Some(Count::Argument(index)) => {
                    let count =
                        self.record_argument(index, Kind::Integer, &format!("the {role} of `{text}`"))?;
                    quote!(.#method(*#count))
                }
            });
        }
        field.extend(specifier.narrow_to.map(|bits| quote!(.narrowed_to(#bits))));
        Ok(field)
    }

    /// Records argument `index` and returns its name. In errors, `subject` names the specifier that uses it.
    fn record_argument(&mut self, index: usize, kind: Kind, subject: &str) -> Result<Ident> {
        let Call { library, format, arguments, .. } = self.call;
        let Some(argument) = arguments.get(index) else {
            let message = format!("{subject} needs argument {}, which is missing", index + 1);
            return Err(Error::new(format.span(), message));
        };
        self.used[index] = true;

        let value = expand_checked_value(library, &argument.binding(index), kind, subject);
        Ok(Record::push(&mut self.records, value, argument.span()))
    }
}

/// Borrows the `printf_value` of `binding`. A type mismatch gives one error, which names `subject`.
///
/// Only a trait declared in the expansion can quote the specifier. It is implemented for `()`, so that
/// rustc does not suggest it as a bound.
fn expand_checked_value(library: &TokenTree, binding: &Ident, kind: Kind, subject: &str) -> TokenStream {
    let (name, expected) = describe_kind(kind);
    let message = format!("{subject} takes {expected}, not `{{T}}`");
    let label = format!("the argument for {subject}");
    let note = format!("a generic argument needs the bound `gpu_algos::printf::{name}`");
    let name = format_ident!("{name}");
    let (value_type, borrow) = match kind {
        Kind::Text => (quote!(&'a T::Value), quote!()),
        Kind::Pointer => (quote!(::core::primitive::usize), quote!(&)),
        _ => (quote!(T::Value), quote!(&)),
    };
    let call = quote_spanned!(binding.span()=> <() as Accepts<_, _>>::value(#binding));
    quote!(#borrow {
        #[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)]
        trait Accepts<'a, T: ?::core::marker::Sized, Value> {
            fn value(__argument: &'a T) -> Value;
        }
        #[diagnostic::do_not_recommend]
        impl<'a, T: #library::format::printf::#name + ?::core::marker::Sized> Accepts<'a, T, #value_type> for () {
            #[inline(always)]
            fn value(__argument: &'a T) -> #value_type {
                T::printf_value(__argument)
            }
        }
        #call
    })
}

/// Returns the name of the `gpu_algos::printf` trait for `kind`, and a description of its implementors.
fn describe_kind(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Integer => ("Integer", "an integer or a `bool`"),
        Kind::Float => ("Float", "an `f32` or an `f64`"),
        Kind::Character => ("Character", "a `char` or an integer"),
        Kind::Text => ("Text", "a string or bytes"),
        Kind::Pointer => ("Pointer", "a pointer, a reference or a `usize`"),
    }
}
