//! Fetches a neural network, and has the threads that it runs on. The network itself is the crate cabinet-bert.

pub(crate) mod download;
pub(crate) mod threads;
