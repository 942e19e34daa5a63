//! The recorded events and memory traffic of one launch.

pub(crate) mod cost;
pub(crate) mod event;
pub(crate) mod recorder;
pub(crate) mod rows;

pub use cost::Traffic;
pub use recorder::Trace;
