//! The suffix array of a text, by prefix doubling.

use super::Runner;
use crate::data::generate_on_host;
use gpu_algos::prelude::*;
use rayon::prelude::*;

/// Ranks start at 1, and 0 stands for the end of the text.
fn solve(text: &DeviceVec<u8>) -> DeviceVec<u32> {
    let (mut ranks, mut prefix_len) = (text.transform(|byte| u32::from(byte) + 1), 1);
    loop {
        let rank_view = ranks.view();
        let mut keys = ranks.enumerate().transform(|(index, rank)| {
            u64::from(rank) << 32 | u64::from(rank_view.get(index + prefix_len).copied().unwrap_or(0))
        });
        let mut suffixes: DeviceVec<u32> = counting(0..text.len() as u32).collect();
        keys.sort_pairs(&mut suffixes);
        let keys = keys.view();
        let sorted_ranks = counting(0..text.len())
            .map(|index| u32::from(index == 0 || keys[index] != keys[index - 1]))
            .inclusive_scan(|a, b| a + b);
        if sorted_ranks.get(text.len() - 1) == Some(text.len() as u32) {
            return suffixes;
        }
        ranks.scatter(&suffixes, &sorted_ranks);
        prefix_len *= 2;
    }
}

fn solve_on_cpu(text: &[u8]) -> Vec<u32> {
    let mut suffixes: Vec<u32> = (0..text.len() as u32).collect();
    suffixes.par_sort_unstable_by_key(|&start| &text[start as usize..]);
    suffixes
}

pub fn run(runner: Runner) {
    let text_len = runner.select_size(1 << 14, 1 << 22);
    let mut host_text = generate_on_host(1, text_len, |word| b"ACGT"[word as usize % 4]);
    // A repeat of 200 characters needs eight rounds.
    host_text.copy_within(..200, text_len / 2);
    let text = DeviceVec::from(&host_text);
    runner.compare(
        &format!("{text_len} characters"),
        &[text_len, text.raw_address()],
        ([solve_on_cpu(&host_text)], 0.0),
        || [solve(&text)],
    );
}
