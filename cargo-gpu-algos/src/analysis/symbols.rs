//! Reads the symbol table that LLVM stores in bitcode for linkers, without loading the module.
//!
//! The layout is that of `llvm/Object/IRSymtab.h`.

const STRING_TABLE_BLOCK: u32 = 23;
const SYMBOL_TABLE_BLOCK: u32 = 25;
const SYMBOL_BYTES: usize = 24;
const UNDEFINED: u32 = 1 << 3;
const GLOBAL: u32 = 1 << 10;

pub struct Symbol<'a> {
    pub name: &'a str,
    /// Whether other modules can reference it.
    pub is_global: bool,
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE")
}

/// Returns the symbols that `bitcode` defines, or `None` if it has no symbol table.
pub fn read_definitions(bitcode: &[u8]) -> Option<Vec<Symbol<'_>>> {
    let (strings, table) = (read_blob(bitcode, STRING_TABLE_BLOCK)?, read_blob(bitcode, SYMBOL_TABLE_BLOCK)?);
    // The header contains the version, the producer, the modules, the COMDATs, and then the symbols.
    let (start, count) = (read_word(table, 7)? as usize, read_word(table, 8)? as usize);
    let mut symbols = Vec::new();
    for symbol in table.get(start..start + count * SYMBOL_BYTES)?.as_chunks::<SYMBOL_BYTES>().0.iter() {
        let (offset, len, flags) =
            (read_word(symbol, 2)? as usize, read_word(symbol, 3)? as usize, read_word(symbol, 5)?);
        if let (0, Ok(name)) = (flags & UNDEFINED, str::from_utf8(strings.get(offset..offset + len)?)) {
            symbols.push(Symbol { name, is_global: flags & GLOBAL != 0 });
        }
    }
    Some(symbols)
}

/// Whether `bitcode` may define or reference `symbol`.
pub fn may_reference(bitcode: &[u8], symbol: &str) -> bool {
    read_blob(bitcode, STRING_TABLE_BLOCK)
        .is_some_and(|names| memchr::memmem::find(names, symbol.as_bytes()).is_some())
}

fn read_word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?))
}

/// Returns the blob of the top-level block `block_id`, which must contain no other record.
fn read_blob(bitcode: &[u8], block_id: u32) -> Option<&[u8]> {
    let mut rest = bitcode.get(4..)?;
    let block = loop {
        let (id, word_count) = (read_word(rest, 0)? >> 2 & 0xff, read_word(rest, 1)? as usize);
        let block = rest.split_off(..8 + word_count * 4)?;
        if id == block_id {
            break &block[8..];
        }
    };
    // The first 24 bits define and select an abbreviation. The blob's length follows, in VBR6 encoding.
    let bits = u64::from_le_bytes(*block.first_chunk()?);
    let (mut position, mut len) = (24, 0);
    for shift in (0..30).step_by(5) {
        let group = bits >> position & 0x3f;
        (position, len) = (position + 6, len | (group as usize & 0x1f) << shift);
        if group & 0x20 == 0 {
            break;
        }
    }
    block.get(usize::next_multiple_of(position, 32) / 8..)?.get(..len)
}
