//! The input of a print macro and its expansion to a call of `emit`, for both format languages.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

/// The input of a print macro. `macro_rules!` has already made one token tree of each expression.
pub struct Call {
    /// The path of `gpu_algos`.
    pub library: TokenTree,
    stream: TokenTree,
    pub format: Expression,
    pub arguments: Vec<Expression>,
}

impl Call {
    pub fn parse(input: TokenStream) -> Self {
        let mut trees = input.into_iter();
        let mut next = || trees.next().expect("the wrapper passes a crate, a stream and a format");
        let (library, stream, format) = (next(), next(), Expression::new(next().into()));
        Self { library, stream, format, arguments: trees.map(|tree| Expression::new(tree.into())).collect() }
    }

    /// Borrows each of `arguments` as its [`Expression::binding`], and emits `records` with a formatter
    /// that runs `body`.
    pub fn emit(&self, arguments: &[Expression], records: &[Record], body: TokenStream) -> TokenStream {
        let Self { library, stream, .. } = self;
        let borrows = arguments.iter().map(|argument| quote_spanned!(argument.span()=> &(#argument)));
        let bindings = arguments.iter().enumerate().map(|(index, argument)| argument.binding(index));
        let values = nest_pairs(records, &|record| record.value.clone());
        let names = nest_pairs(records, &|record| record.name.to_token_stream());
        let out = output_ident();
        // A `match` keeps the arguments' temporaries alive, and the semicolon then ends them.
        quote!({
            match (#(#borrows,)*) {
                (#(#bindings,)*) => #library::print::emit(#values, |#names, #out| {
                    #body
                    #library::print::Stream::#stream
                }),
            };
        })
    }
}

/// An expression from the macro's call site.
#[derive(Clone)]
pub struct Expression(pub Vec<TokenTree>);

impl Expression {
    /// Unwraps the `None`-delimited groups that `macro_rules!` puts around a fragment.
    pub fn new(tokens: TokenStream) -> Self {
        let trees: Vec<_> = tokens.into_iter().collect();
        match &trees[..] {
            [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => Self::new(group.stream()),
            _ => Self(trees),
        }
    }

    /// A span for generated code: located at this expression for errors, with mixed-site hygiene.
    pub fn span(&self) -> Span {
        Span::mixed_site().located_at(self.0.first().map_or_else(Span::call_site, TokenTree::span))
    }

    /// The variable that borrows this expression, the argument at `index`.
    pub fn binding(&self, index: usize) -> Ident {
        format_ident!("__argument_{index}", span = self.span())
    }

    pub fn literal(&self) -> Option<syn::Lit> {
        syn::parse2(self.to_token_stream()).ok()
    }
}

impl ToTokens for Expression {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().cloned());
    }
}

/// A value that the print copies for its formatter.
pub struct Record {
    /// Its identifier in the formatter.
    name: Ident,
    /// An expression that borrows it at the print's call site.
    value: TokenStream,
}

impl Record {
    /// Adds `value` to `records`, and returns its name in the formatter.
    pub fn push(records: &mut Vec<Self>, value: TokenStream, span: Span) -> Ident {
        let name = format_ident!("__recorded_{}", records.len(), span = span);
        records.push(Self { name: name.clone(), value });
        name
    }
}

/// The formatter's `&mut Vec<u8>`.
pub fn output_ident() -> Ident {
    Ident::new("__output", Span::mixed_site())
}

/// Nests `records` as a balanced tree of pairs. A list of about 100 would reach rustc's recursion limit.
fn nest_pairs(records: &[Record], leaf: &dyn Fn(&Record) -> TokenStream) -> TokenStream {
    match records {
        [] => quote!(()),
        [record] => leaf(record),
        _ => {
            let (left, right) = records.split_at(records.len() / 2);
            let (left, right) = (nest_pairs(left, leaf), nest_pairs(right, leaf));
            quote!((#left, #right))
        }
    }
}
