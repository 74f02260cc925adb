//! The steps from a question to its brief: read the question, choose the evidence, and word the answer.

pub(crate) mod cells;
pub(crate) mod evidence;
pub(crate) mod lookup;
pub(crate) mod passages;
pub(crate) mod prose;
pub(crate) mod question;
pub(crate) mod topics;
pub(crate) mod working;
