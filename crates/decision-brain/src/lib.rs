//! A company's memory as typed, quoted facts, with cited answers and signed decisions.
