//! A lasting discussion board, and a council of heads that votes, dissents and defers to a person.
