//! The nouns: facts, sources, briefs, decisions and the like. This layer imports no other.

pub(crate) mod brief;
pub(crate) mod contradiction;
pub(crate) mod decision;
pub(crate) mod fact;
pub(crate) mod figure;
pub(crate) mod item;
pub(crate) mod key;
pub(crate) mod ladder;
pub(crate) mod name;
pub(crate) mod passage;
pub(crate) mod records;
pub(crate) mod source;
pub(crate) mod statement;
pub(crate) mod table;
pub(crate) mod time;
