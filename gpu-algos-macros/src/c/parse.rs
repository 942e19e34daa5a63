//! The syntax of C's format strings.

pub enum Segment<'a> {
    Text(&'a [u8]),
    Specifier(Specifier),
}

/// `%[position$][flags][width][.precision][length]conversion`
pub struct Specifier {
    /// The specifier's source text.
    pub text: String,
    pub flags: Vec<u8>,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    /// The bit width of `hh` or `h`. Other length modifiers are ignored in favor of the argument's type.
    pub narrow_to: Option<u32>,
    pub conversion: u8,
    pub kind: Kind,
    /// The index of the argument to print.
    pub argument: usize,
}

/// A width or a precision.
#[derive(Clone, Copy)]
pub enum Count {
    Literal(u16),
    Argument(usize),
}

/// The category of argument that a conversion takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer,
    Float,
    Character,
    Text,
    Pointer,
}

impl Kind {
    fn from_conversion(conversion: u8) -> Result<Self, &'static str> {
        match conversion {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => Ok(Self::Integer),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Ok(Self::Float),
            b'c' => Ok(Self::Character),
            b's' => Ok(Self::Text),
            b'p' => Ok(Self::Pointer),
            b'n' => Err("is not supported: a print cannot write to its arguments"),
            _ => Err("is not a known specifier; a percent sign is written `%%`"),
        }
    }

    fn allows_length(self, length: &str) -> bool {
        match self {
            Self::Integer => true,
            Self::Float => matches!(length, "" | "l" | "L"),
            Self::Character | Self::Text => matches!(length, "" | "l"),
            Self::Pointer => length.is_empty(),
        }
    }
}

/// Splits `format` into segments, or returns an error message.
pub fn parse(format: &[u8]) -> Result<Vec<Segment<'_>>, String> {
    let mut parser = Parser { rest: format, next_argument: 0, is_numbered: None };
    let mut segments = Vec::new();
    while !parser.rest.is_empty() {
        let text = parser.take_while(|byte| byte != b'%');
        segments.push(if !text.is_empty() {
            Segment::Text(text)
        } else if parser.consume("%%") {
            Segment::Text(b"%")
        } else {
            let text = quote_specifier(parser.rest);
            let specifier = parser.parse_specifier(text.clone());
            Segment::Specifier(specifier.map_err(|error| format!("`{text}` {error}"))?)
        });
    }
    Ok(segments)
}

/// Returns the possibly invalid specifier at the start of `format`, for error messages.
fn quote_specifier(format: &[u8]) -> String {
    let modifiers = format[1..].iter().take_while(|byte| b"0123456789$-+ #'.*hlzjtL".contains(byte)).count();
    let (start, rest) = format.split_at(1 + modifiers);
    let conversion = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let mut text = String::from_utf8_lossy(start).into_owned();
    text.extend(conversion.into_iter().flat_map(char::escape_debug));
    text
}

struct Parser<'a> {
    rest: &'a [u8],
    next_argument: usize,
    /// Whether the format selects arguments with `n$`. It is `None` before the first argument.
    is_numbered: Option<bool>,
}

impl<'a> Parser<'a> {
    fn parse_specifier(&mut self, text: String) -> Result<Specifier, &'static str> {
        self.consume("%");
        let position = self.parse_position()?;
        let flags = self.take_while(|byte| b"-+ #0'".contains(&byte)).to_vec();
        let width = self.parse_count()?;
        let precision =
            if self.consume(".") { self.parse_count()?.or(Some(Count::Literal(0))) } else { None };
        let lengths = ["hh", "h", "ll", "l", "z", "j", "t", "L"];
        let length = lengths.into_iter().find(|length| self.consume(length)).unwrap_or("");
        let conversion =
            *self.rest.split_off_first().ok_or("has no conversion letter; a percent sign is written `%%`")?;
        let kind = Kind::from_conversion(conversion)?;
        if !kind.allows_length(length) {
            return Err("has a length modifier that is invalid for its conversion");
        }
        let narrow_to = match length {
            "hh" => Some(u8::BITS),
            "h" => Some(u16::BITS),
            _ => None,
        };
        let argument = self.resolve_argument(position)?;
        Ok(Specifier { text, flags, width, precision, narrow_to, conversion, kind, argument })
    }

    fn parse_count(&mut self) -> Result<Option<Count>, &'static str> {
        if self.consume("*") {
            let position = self.parse_position()?;
            return Ok(Some(Count::Argument(self.resolve_argument(position)?)));
        }
        Ok(self.parse_number()?.map(Count::Literal))
    }

    /// Consumes an optional `n$`, and returns its zero-based index.
    fn parse_position(&mut self) -> Result<Option<usize>, &'static str> {
        let checkpoint = self.rest;
        match self.parse_number()? {
            Some(0) if self.consume("$") => Err("refers to argument 0, but positions start at 1"),
            Some(number) if self.consume("$") => Ok(Some(usize::from(number) - 1)),
            _ => {
                self.rest = checkpoint;
                Ok(None)
            }
        }
    }

    fn resolve_argument(&mut self, position: Option<usize>) -> Result<usize, &'static str> {
        if *self.is_numbered.get_or_insert(position.is_some()) != position.is_some() {
            return Err("mixes numbered and unnumbered arguments in one format");
        }
        self.next_argument += 1;
        Ok(position.unwrap_or(self.next_argument - 1))
    }

    fn parse_number(&mut self) -> Result<Option<u16>, &'static str> {
        let digits = String::from_utf8_lossy(self.take_while(|byte| byte.is_ascii_digit()));
        if digits.is_empty() {
            return Ok(None);
        }
        digits.parse().map(Some).map_err(|_| "has a number above the limit of 65535")
    }

    fn consume(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, predicate: impl Fn(u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| predicate(byte)).count());
        self.rest = rest;
        taken
    }
}
