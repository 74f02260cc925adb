//! The small language in which a figure is defined by others: `(revenue - cost of revenue) / revenue`.
//!
//! A definition in a question is read by the same grammar, so "divided by", "less" and the like are operators too.

use std::str::FromStr;

use rust_decimal::Decimal;

use crate::text::language::{Kind, Token, patterns, tokenize};

/// This bounds the depth of a formula too.
const MAX_TOKENS: usize = 200;

patterns! {
    PLUS = "+ | plus";
    MINUS = "- | minus | less";
    TIMES = "× | x | times | multiplied by";
    OVER = "/ | ÷ | divided by";
}

/// How a figure follows from others.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Formula {
    /// A figure, by any of its names.
    Name(String),
    Number(Decimal),
    Apply(Operator, Box<Formula>, Box<Formula>),
    Timed(Timed, Box<Formula>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Plus,
    Minus,
    Times,
    Over,
}

/// A function that looks at the period before, or at the period's length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Timed {
    Previous,
    /// The mean of this period's figure and the last.
    Average,
    Change,
    Daily,
    Monthly,
    Yearly,
}

impl Formula {
    /// The figures that it names, from left to right.
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Self::Name(name) => vec![name],
            Self::Number(_) => Vec::new(),
            Self::Apply(_, left, right) => [left.names(), right.names()].concat(),
            Self::Timed(_, inner) => inner.names(),
        }
    }
}

impl FromStr for Formula {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parser = Parser { text, tokens: tokenize(text, 0..text.len()), at: 0 };
        if parser.tokens.len() > MAX_TOKENS {
            return Err("it has more than 200 words and signs");
        }
        let formula = parser.chain(&[Operator::Plus, Operator::Minus])?;
        if parser.at < parser.tokens.len() { Err("something follows its end") } else { Ok(formula) }
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl Parser<'_> {
    /// Operands that are joined by these operators, from left to right.
    fn chain(&mut self, operators: &[Operator]) -> Result<Formula, &'static str> {
        let next = |parser: &mut Self| match operators[0] {
            Operator::Plus => parser.chain(&[Operator::Times, Operator::Over]),
            _ => parser.operand(),
        };
        let mut left = next(self)?;
        while let Some((operator, end)) = self.operator().filter(|(operator, _)| operators.contains(operator)) {
            self.at = end;
            left = Formula::Apply(operator, Box::new(left), Box::new(next(self)?));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Formula, &'static str> {
        let timed = self.word(self.at).parse::<Timed>().ok().filter(|_| self.word(self.at + 1) == "(");
        self.at += usize::from(timed.is_some());
        if matches!(self.word(self.at), "(" | "[") {
            self.at += 1;
            let inner = self.chain(&[Operator::Plus, Operator::Minus])?;
            if !matches!(self.word(self.at), ")" | "]") {
                return Err("it has a `(` without a `)`");
            }
            self.at += 1;
            return Ok(match timed {
                Some(timed) => Formula::Timed(timed, Box::new(inner)),
                None => inner,
            });
        }
        // Brackets after a word are part of the name: "income (loss)".
        let (start, mut depth) = (self.at, 0);
        while self.at < self.tokens.len() && (depth > 0 || self.operator().is_none()) {
            match self.word(self.at) {
                "(" | "[" => depth += 1,
                ")" | "]" if depth == 0 => break,
                ")" | "]" => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        match &self.tokens[start..self.at] {
            [] => Err("a name or a number is missing"),
            [only] if only.kind == Kind::Numeral => {
                only.word.replace(',', "").parse().map(Formula::Number).map_err(|_| "a number cannot be read")
            }
            name => Ok(Formula::Name(self.text[name[0].start..name[name.len() - 1].end].to_owned())),
        }
    }

    fn operator(&self) -> Option<(Operator, usize)> {
        let is_year = |index: usize| {
            let digits = self.word(index).trim_start_matches("fy");
            digits.parse().is_ok_and(|year: u32| (1990..2100).contains(&year))
        };
        match self.word(self.at) {
            "*" => return Some((Operator::Times, self.at + 1)),
            "-" if is_year(self.at.wrapping_sub(1)) && is_year(self.at + 1) => return None,
            _ => {}
        }
        let signs =
            [(Operator::Plus, &PLUS), (Operator::Minus, &MINUS), (Operator::Times, &TIMES), (Operator::Over, &OVER)];
        signs.into_iter().find_map(|(operator, sign)| Some((operator, sign.match_at(&self.tokens, self.at)?)))
    }

    fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &token.word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bracketed(formula: &Formula) -> String {
        match formula {
            Formula::Name(name) => name.clone(),
            Formula::Number(number) => number.to_string(),
            Formula::Apply(operator, left, right) => format!("[{} {operator:?} {}]", bracketed(left), bracketed(right)),
            Formula::Timed(timed, inner) => format!("{timed:?}[{}]", bracketed(inner)),
        }
    }

    #[test]
    fn products_bind_tighter_than_sums() {
        for (text, expected) in [
            ("a + b * 2 - c", "[[a Plus [b Times 2]] Minus c]"),
            (
                "(short-term debt + income (loss)) / average(assets)",
                "[[short-term debt Plus income (loss)] Over Average[assets]]",
            ),
            ("current assets less stock divided by 12", "[current assets Minus [stock Over 12]]"),
            ("average stock in FY2023 - FY2024", "average stock in FY2023 - FY2024"),
        ] {
            assert_eq!(bracketed(&text.parse().unwrap()), expected);
        }
    }

    #[test]
    fn a_broken_formula_says_what_is_wrong() {
        for (text, expected) in [("a +", "missing"), ("(a + b", "without"), ("a) + b", "follows"), ("", "missing")] {
            assert!(text.parse::<Formula>().unwrap_err().contains(expected), "{text}");
        }
        assert!("(".repeat(10_000).parse::<Formula>().is_err());
    }
}
