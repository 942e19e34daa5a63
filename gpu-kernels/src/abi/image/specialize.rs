//! Adds to a kernel's PTX the directives that depend on the device and on the launch.

use super::{Image, KernelMetadata};

/// A block of this size can be launched at any register count.
const UNCONSTRAINED_BLOCK_SIZE: u32 = 256;

/// The device and the block size for which PTX is specialized.
#[derive(Clone, Copy, Debug)]
pub struct PtxTarget {
    /// A result of [`round_block_size`](Self::round_block_size). The kernel's own maximum also applies.
    pub threads_per_block: u32,
    /// The maximum number of resident threads of one multiprocessor.
    pub threads_per_multiprocessor: u32,
    /// Whether the kernel starts with a programmatic dependent launch, which needs compute capability 9.0.
    pub uses_dependent_launch: bool,
}

impl PtxTarget {
    /// Rounds `thread_count` up, so that similar block sizes share one specialization.
    pub fn round_block_size(thread_count: u32) -> u32 {
        thread_count.next_power_of_two().max(UNCONSTRAINED_BLOCK_SIZE)
    }
}

impl Image<'_> {
    /// Returns the PTX as the driver assembles it for `target`: with launch bounds, and with the wait for
    /// the preceding kernel if it uses a dependent launch.
    pub fn specialize_ptx(&self, target: PtxTarget) -> String {
        let KernelMetadata { max_threads, min_blocks, .. } = self.metadata;
        let min_blocks = min_blocks.min((target.threads_per_multiprocessor / max_threads).into());
        let ptx = String::from_utf8_lossy(self.ptx);
        let (head, rest) = ptx.split_once("\n.maxntid ").expect("the compiler emits `.maxntid`");
        let (_, body) = rest.split_once('{').expect("the entry point has a body");

        let mut directives = String::new();
        // With `.maxntid` alone, ptxas spills in the hot path of an element-wise kernel that may panic.
        let is_checked_element_wise =
            self.metadata.has(KernelMetadata::PANICS) && !self.metadata.has(KernelMetadata::COOPERATES);
        if !is_checked_element_wise || min_blocks != 0 || max_threads > UNCONSTRAINED_BLOCK_SIZE {
            directives += &format!(".maxntid {}\n", target.threads_per_block.min(max_threads));
        }
        if min_blocks != 0 {
            directives += &format!(".minnctapersm {min_blocks}\n");
        }
        if target.uses_dependent_launch {
            let head = head.replacen("\n.target sm_75", "\n.target sm_90", 1);
            format!("{head}\n{directives}{{ griddepcontrol.wait;{body}")
        } else {
            format!("{head}\n{directives}{{{body}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = "// .maxntid {\n.target sm_75\n.func f()\n{ret;}\n.entry e()\n.maxntid 256\n{ret;}\n";

    fn specialize(min_blocks: u64, flags: u32, uses_dependent_launch: bool) -> String {
        let metadata = KernelMetadata { max_threads: 256, min_blocks, flags, ..KernelMetadata::default() };
        let target =
            PtxTarget { threads_per_block: 1024, threads_per_multiprocessor: 1024, uses_dependent_launch };
        Image { id: 0, metadata, fields: &[], name: "", ptx: PTX.as_bytes() }.specialize_ptx(target)
    }

    #[test]
    fn only_the_entry_point_changes() {
        assert_eq!(specialize(0, 0, false), PTX);
        assert_eq!(specialize(0, KernelMetadata::PANICS, false), PTX.replace(".maxntid 256\n", ""));
        assert_eq!(
            specialize(6, 0, true),
            "// .maxntid {\n.target sm_90\n.func f()\n{ret;}\n.entry e()\n.maxntid 256\n.minnctapersm 4\n\
             { griddepcontrol.wait;ret;}\n"
        );
    }
}
