//! One reader for each file format.

pub(super) mod csv;
pub(super) mod docx;
pub(super) mod html;
pub(super) mod items;
pub(super) mod mail;
pub(super) mod notes;
mod office;
pub(super) mod pdf;
pub(super) mod slack;
pub(super) mod transcript;
pub(super) mod x_archive;
pub(super) mod xlsx;
