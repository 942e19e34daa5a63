//! The subcommands for users.

pub mod devices;
pub mod doctor;
pub mod init;
pub mod ptx;
