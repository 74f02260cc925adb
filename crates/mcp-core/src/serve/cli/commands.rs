//! The commands that every server has, one to a module. They know nothing of a server's own commands.

pub(super) mod call;
pub(super) mod demo;
pub(super) mod doctor;
pub(super) mod serve;
pub(super) mod setup;
pub(super) mod tokens;
pub(super) mod transfer;
