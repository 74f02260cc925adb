//! What Cabinet's servers share.
