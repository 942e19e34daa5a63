//! Graph traversal.

use std::collections::HashSet;
use std::hash::Hash;

/// Returns `start` and each node that it reaches through `successors`, once each, in a deterministic order.
pub fn traverse<T: Copy + Eq + Hash>(start: Vec<T>, successors: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let (mut pending, mut visited, mut nodes) = (start, HashSet::new(), Vec::new());
    while let Some(node) = pending.pop() {
        if visited.insert(node) {
            nodes.push(node);
            pending.extend(successors(node));
        }
    }
    nodes
}
