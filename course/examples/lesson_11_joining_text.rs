//! Concatenates strings with a scan. The page is `course/lessons/11_joining_text.md`.

use gpu_algos::prelude::*;

const MAX_LEN: usize = 16;

/// A `String` points into host memory, so on the device a piece of text carries its own bytes.
#[derive(Clone, Copy)]
struct Piece {
    bytes: [u8; MAX_LEN],
    len: usize,
}

impl Piece {
    fn new(text: &str) -> Self {
        let mut bytes = [0; MAX_LEN];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self { bytes, len: text.len() }
    }
}

fn with_a_loop(pieces: &[Piece]) -> Vec<u8> {
    let mut text = Vec::new();
    for piece in pieces {
        text.extend_from_slice(&piece.bytes[..piece.len]);
    }
    text
}

/// Returns each piece's end offset in the joined text, and that text's length.
fn ends_of(pieces: &DeviceVec<Piece>) -> (DeviceVec<usize>, usize) {
    let ends = pieces.map(|piece| piece.len).inclusive_scan(|a, b| a + b);
    let len = ends.last().unwrap_or(0);
    (ends, len)
}

fn with_a_kernel(pieces: &[Piece]) -> Vec<u8> {
    let pieces = DeviceVec::from(pieces);
    let (ends, len) = ends_of(&pieces);
    let mut text = DeviceVec::zeroed(len);
    let (pieces, ends, output) = (pieces.view(), ends.view(), text.cells());
    Grid::new(pieces.len(), MAX_LEN).launch(|thread| {
        let (piece, offset) = (&pieces[thread.block_idx_x()], thread.thread_idx_x());
        let start = ends[thread.block_idx_x()] - piece.len;
        if offset < piece.len {
            output[start + offset].set(piece.bytes[offset]);
        }
    });
    text.to_vec()
}

fn with_the_library(pieces: &[Piece]) -> Vec<u8> {
    let pieces = DeviceVec::from(pieces);
    let (ends, len) = ends_of(&pieces);
    let owners = ends.upper_bounds(counting(0..len));
    let owner_of_each_byte = pieces.zip(&ends).gather(owners).enumerate();
    owner_of_each_byte.map(|(position, (piece, end))| piece.bytes[position + piece.len - end]).to_vec()
}

fn main() {
    let pieces = ["A scan ", "tells ", "", "every ", "piece ", "where ", "it belongs", "."].map(Piece::new);
    let expected = with_a_loop(&pieces);
    assert_eq!(with_a_kernel(&pieces), expected);
    assert_eq!(with_the_library(&pieces), expected);
    println!("{}", String::from_utf8_lossy(&expected));
}
