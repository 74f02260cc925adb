//! One reader for each file format.

pub(super) mod csv;
pub(super) mod docx;
pub(super) mod html;
pub(super) mod items;
pub(super) mod mail;
pub(super) mod notes;
mod office;
pub(super) mod opendocument;
pub(super) mod pdf;
pub(super) mod pptx;
pub(super) mod slack;
pub(super) mod transcript;
pub(super) mod workbook;
pub(super) mod x_archive;
mod xml;
