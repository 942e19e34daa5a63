//! Finds which arguments a Rust format string uses. `format_args!` validates it.

use unicode_ident::{is_xid_continue, is_xid_start};

/// How a format string refers to an argument.
pub enum Key<'a> {
    Index(usize),
    Name(&'a str),
}

/// One use of an argument: as a placeholder's value, width or precision.
pub struct Use<'a> {
    pub key: Key<'a>,
    /// Whether it is the value of a `{:p}`.
    pub as_pointer: bool,
}

/// Returns the uses in `format`, or `None` if it is malformed.
pub fn find_uses(format: &str) -> Option<Vec<Use<'_>>> {
    let mut parser = Parser { rest: format, next_index: 0, uses: Vec::new() };
    while let Some((_, rest)) = parser.rest.split_once('{') {
        parser.rest = rest;
        if !parser.consume('{') {
            parser.parse_placeholder()?;
        }
    }
    Some(parser.uses)
}

struct Parser<'a> {
    rest: &'a str,
    next_index: usize,
    uses: Vec<Use<'a>>,
}

impl<'a> Parser<'a> {
    /// `[argument][:[[fill]align][sign][#][0][width][.precision][type]]}`
    fn parse_placeholder(&mut self) -> Option<()> {
        let key = self.parse_key();
        self.rest = self.rest.trim_start();
        if self.consume(':') {
            self.skip_flags();
            self.parse_count();
            if self.consume('.') {
                self.parse_precision();
            }
        }
        let (format_trait, rest) = self.rest.split_once('}')?;
        self.rest = rest;
        let key = key.unwrap_or_else(|| self.next_key());
        self.uses.push(Use { key, as_pointer: format_trait.trim_end() == "p" });
        Some(())
    }

    fn skip_flags(&mut self) {
        const ALIGNMENTS: [char; 3] = ['<', '^', '>'];
        let mut after_fill = self.rest.chars();
        after_fill.next();
        let after_alignment = after_fill.as_str().strip_prefix(ALIGNMENTS);
        self.rest = after_alignment.or(self.rest.strip_prefix(ALIGNMENTS)).unwrap_or(self.rest);
        self.rest = self.rest.trim_start_matches(['+', '-', '#']);
        if !self.rest.starts_with("0$") {
            self.consume('0');
        }
    }

    fn parse_precision(&mut self) {
        if self.consume('*') {
            let key = self.next_key();
            self.uses.push(Use { key, as_pointer: false });
        } else {
            self.parse_count();
        }
    }

    fn parse_count(&mut self) {
        let checkpoint = self.rest;
        match self.parse_key() {
            Some(key) if self.consume('$') => self.uses.push(Use { key, as_pointer: false }),
            // Without a `$`, a name is the type.
            Some(Key::Name(_)) => self.rest = checkpoint,
            _ => {}
        }
    }

    fn parse_key(&mut self) -> Option<Key<'a>> {
        if self.rest.starts_with(|first| first == '_' || is_xid_start(first)) {
            Some(Key::Name(self.take_while(is_xid_continue)))
        } else {
            self.take_while(|digit| digit.is_ascii_digit()).parse().ok().map(Key::Index)
        }
    }

    fn next_key(&mut self) -> Key<'a> {
        self.next_index += 1;
        Key::Index(self.next_index - 1)
    }

    fn consume(&mut self, prefix: char) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !predicate(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
