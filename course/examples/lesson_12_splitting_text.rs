//! Splits a text into words with a scan. The page is `course/lessons/12_splitting_text.md`.

use gpu_algos::block;
use gpu_algos::prelude::*;

/// The start and end offsets of a word.
type Span = [usize; 2];

fn with_a_loop(text: &[u8]) -> Vec<Span> {
    let (mut words, mut start) = (Vec::new(), 0);
    for i in 0..=text.len() {
        if text.get(i).is_none_or(u8::is_ascii_whitespace) {
            if start < i {
                words.push([start, i]);
            }
            start = i + 1;
        }
    }
    words
}

fn in_word(text: &[u8], i: usize) -> bool {
    text.get(i).is_some_and(|byte| !byte.is_ascii_whitespace())
}

fn starts_word(text: &[u8], i: usize) -> bool {
    in_word(text, i) && (i == 0 || !in_word(text, i - 1))
}

fn ends_word(text: &[u8], i: usize) -> bool {
    in_word(text, i) && !in_word(text, i + 1)
}

/// The text has from 1 to 1,024 bytes, so that it fits one block.
fn with_a_kernel(text: &[u8]) -> Vec<Span> {
    let (text, mut edges) = (DeviceVec::from(text), DeviceVec::zeroed(text.len() + 1));
    let (text, output) = (text.view(), edges.cells());
    Grid::new(1, text.len()).launch(|thread| {
        let i = thread.thread_idx_x();
        let started = block::inclusive_scan(thread, usize::from(starts_word(&text, i)), |a, b| a + b);
        if starts_word(&text, i) {
            output[2 * started - 2].set(i);
        }
        if ends_word(&text, i) {
            output[2 * started - 1].set(i + 1);
        }
    });
    edges.to_vec().as_chunks().0.iter().copied().take_while(|&[_, end]| end != 0).collect()
}

fn with_the_library(text: &[u8]) -> Vec<Span> {
    let text = DeviceVec::from(text);
    let text = text.view();
    let firsts = counting(0..text.len()).copy_if(|i| starts_word(&text, i));
    let lasts = counting(0..text.len()).copy_if(|i| ends_word(&text, i));
    firsts.zip(&lasts).map(|(first, last)| [first, last + 1]).to_vec()
}

fn main() {
    let text = " Each byte  looks at\nits neighbours";
    let expected = with_a_loop(text.as_bytes());
    assert_eq!(with_a_kernel(text.as_bytes()), expected);
    assert_eq!(with_the_library(text.as_bytes()), expected);
    for [start, end] in expected {
        println!("{start:2}..{end:2}  {}", &text[start..end]);
    }
}
