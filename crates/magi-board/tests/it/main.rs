//! The board, tested through its binary and its library, on both back ends.
