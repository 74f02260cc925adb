//! An engine for multi-stage agent pipelines, with a memory that makes each run better.
