//! Finds each place where Jinja takes a value for true or false, or compares two, and hands it to [`super::truth`].
//!
//! The engine holds any text to be true, and greater than any number, and has no hook for changing that. So the source
//! is rewritten before it runs: `a and b > 3` becomes `(a)|__truth and (b)|__compare('>', 3)`. Lines stay as they are.

use serde_json::Value;

use super::Reference;
use super::tokens::{self, Tag, Token};

const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">=", "in", "not in"];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "//", "%", "~"];

/// Source that is ready for the engine.
pub(super) struct Rewritten {
    pub(super) source: String,
    pub(super) comparisons: Vec<Comparison>,
}

/// A name that is compared with a value that is written out, as in `stages.test.status == 'failed'`.
pub(in crate::pipeline) struct Comparison {
    pub(in crate::pipeline) name: Reference,
    pub(in crate::pipeline) literal: Value,
    /// Whether it asks for equality, rather than for an order.
    pub(in crate::pipeline) is_equality: bool,
}

/// What an expression's value is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Value,
    Condition,
}

type Tokens<'t, 'a> = &'t [Token<'a>];

pub(super) fn in_template(source: &str) -> Rewritten {
    let (mut rewriter, tags) = (Rewriter::new(source), tokens::tags(source));
    for (position, tag) in tags.iter().enumerate() {
        let printed = || printed_in_block(&tags[position + 1..]);
        match tag.keyword() {
            None => rewriter.expression(&tag.tokens, Purpose::Value, &[]),
            Some("if" | "elif") => rewriter.expression(&tag.tokens[1..], Purpose::Condition, &printed()),
            Some("for") => {
                let list =
                    operator_positions(&tag.tokens, &["in"]).first().map_or(&[][..], |&at| &tag.tokens[at + 1..]);
                let is_recursive =
                    list.len() > 1 && operator_positions(list, &["recursive"]).contains(&(list.len() - 1));
                rewriter.expression(&list[..list.len() - usize::from(is_recursive)], Purpose::Value, &printed());
            }
            Some(_) => rewriter.expression(&tag.tokens[1..], Purpose::Value, &[]),
        }
    }
    rewriter.finish()
}

pub(super) fn in_expression(source: &str, purpose: Purpose) -> Rewritten {
    let mut rewriter = Rewriter::new(source);
    rewriter.expression(&tokens::of_expression(source), purpose, &[]);
    rewriter.finish()
}

/// Copies the source from left to right, with insertions.
struct Rewriter<'a> {
    source: &'a str,
    copied: usize,
    rewritten: Rewritten,
}

impl<'a> Rewriter<'a> {
    fn new(source: &'a str) -> Self {
        Self { source, copied: 0, rewritten: Rewritten { source: String::new(), comparisons: Vec::new() } }
    }

    fn finish(mut self) -> Rewritten {
        self.insert(self.source.len(), "");
        self.rewritten
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.rewritten.source.extend([&self.source[self.copied..at], text]);
        self.copied = at;
    }

    /// Splits at the operator that binds least. `printed` is what gets printed depending on the conditions in it.
    fn expression<'t>(&mut self, tokens: Tokens<'t, 'a>, purpose: Purpose, printed: &[Tokens<'t, 'a>]) {
        let and_printed = |values: &[Tokens<'t, 'a>]| match purpose {
            Purpose::Value => [printed, values].concat(),
            Purpose::Condition => printed.to_vec(),
        };
        if let parts @ [_, _, ..] = &split(tokens, &[",", ":", "="])[..] {
            parts.iter().for_each(|part| self.expression(part, Purpose::Value, &[]));
        } else if let parts @ [_, _, ..] = &split(tokens, &["if", "else"])[..] {
            let follows_if = operator_positions(tokens, &["if", "else"]).into_iter().map(|at| tokens[at].text == "if");
            let parts: Vec<(Tokens, bool)> = parts.iter().copied().zip([false].into_iter().chain(follows_if)).collect();
            let branches: Vec<Tokens> = parts.iter().filter(|(_, is_test)| !is_test).map(|(part, _)| *part).collect();
            for (part, is_test) in parts {
                match is_test {
                    true => self.expression(part, Purpose::Condition, &and_printed(&branches)),
                    false => self.expression(part, purpose, printed),
                }
            }
        } else if let parts @ [_, .., last] = &split(tokens, &["or"])[..] {
            // `{{ ruling or "none" }}` is no condition: it picks the first that is not empty, even if that is "no".
            let purpose = if gives_boolean(last) { Purpose::Condition } else { purpose };
            parts.iter().for_each(|part| self.expression(part, purpose, printed));
        } else if let [tests @ .., last] = &split(tokens, &["and"])[..]
            && !tests.is_empty()
        {
            let (purpose, printed) = match gives_boolean(last) {
                true => (Purpose::Condition, printed.to_vec()),
                false => (purpose, and_printed(&[*last])),
            };
            tests.iter().for_each(|test| self.expression(test, Purpose::Condition, &printed));
            self.expression(last, purpose, &printed);
        } else if let [Token { text: "not", .. }, rest @ ..] = tokens {
            self.expression(rest, Purpose::Condition, printed);
        } else if !operator_positions(tokens, COMPARISONS).is_empty() {
            self.comparison(tokens);
        } else if let (Some(first), Some(last), Purpose::Condition) = (tokens.first(), tokens.last(), purpose) {
            self.insert(first.start, "(");
            match brackets(tokens)[..] {
                [inside] if first.text == "(" && inside.len() + 2 == tokens.len() => {
                    self.expression(inside, purpose, printed);
                }
                _ => self.operand(tokens),
            }
            self.insert(last.end, if asks_for_presence(tokens, printed) { ")|__presence " } else { ")|__truth " });
        } else {
            self.operand(tokens);
        }
    }

    fn comparison(&mut self, tokens: Tokens<'_, 'a>) {
        let operands = split(tokens, COMPARISONS);
        self.insert(tokens[0].start, "(");
        self.operand(operands[0]);
        for (position, at) in operator_positions(tokens, COMPARISONS).into_iter().enumerate() {
            let (left, operator, right) = (operands[position], tokens[at], operands[position + 1]);
            let opening = if position == 0 { ")|__compare(" } else { "," };
            self.insert(operator.start, &format!("{opening}'{}',", operator.text));
            self.copied = operator.end;
            self.operand(right);
            self.record_comparison(left, operator.text, right);
            if !operator.text.ends_with("in") {
                self.record_comparison(right, operator.text, left);
            }
        }
        self.insert(tokens[tokens.len() - 1].end, ") ");
    }

    /// Something with no logic or comparison in it, except inside brackets.
    fn operand(&mut self, tokens: Tokens<'_, 'a>) {
        if let [name, [test, argument @ ..]] = &split(tokens, &["is", "is not"])[..]
            && matches!(test.text, "eq" | "equalto" | "ne" | "in")
        {
            self.record_comparison(name, "in", argument);
        }
        let operators = operator_positions(tokens, ARITHMETIC);
        let is_times = |position: usize| operators.get(position).is_some_and(|&at| at > 0 && tokens[at].text == "*");
        for (position, term) in split(tokens, ARITHMETIC).into_iter().enumerate() {
            brackets(term).into_iter().for_each(|inside| self.expression(inside, Purpose::Value, &[]));
            // Jinja repeats text that is multiplied, which is meant only where the text is written out.
            let is_factor = is_times(position) || position.checked_sub(1).is_some_and(is_times);
            if let Some(last) = term.last().filter(|last| is_factor && last.quoted().is_none()) {
                self.insert(last.end, "|__factor ");
            }
        }
    }

    fn record_comparison(&mut self, name: Tokens, operator: &str, values: Tokens) {
        let Some(name) = name_of(name) else { return };
        let is_list = |first: &Token| operator.ends_with("in") && first.nesting() == 1;
        let values = match (values.first(), &brackets(values)[..]) {
            (Some(first), [inside]) if is_list(first) && inside.len() + 2 == values.len() => {
                inside.split(|token| matches!(token.text, "," | "[" | "]")).collect()
            }
            // `status in 'succeeded failed'` looks inside the text.
            _ if operator.ends_with("in") && values.iter().any(|token| token.text.contains([' ', ','])) => Vec::new(),
            _ => vec![values],
        };
        let is_equality = !operator.starts_with(['<', '>']);
        let comparison = |literal| Comparison { name: name.clone(), literal, is_equality };
        self.rewritten.comparisons.extend(values.into_iter().filter_map(literal_of).map(comparison));
    }
}

/// Where one of `operators` stands outside all brackets, and is not the name of a field, a filter or a test.
fn operator_positions(tokens: Tokens, operators: &[&str]) -> Vec<usize> {
    let mut depth = 0;
    let is_cut = |&at: &usize| {
        depth += tokens[at].nesting();
        let is_name = at > 0 && tokens[at].is_name() && matches!(tokens[at - 1].text, "." | "|" | "is" | "is not");
        depth == 0 && !is_name && operators.contains(&tokens[at].text)
    };
    (0..tokens.len()).filter(is_cut).collect()
}

fn split<'t, 'a>(tokens: Tokens<'t, 'a>, operators: &[&str]) -> Vec<Tokens<'t, 'a>> {
    let mut start = 0;
    let part = |end: usize| &tokens[std::mem::replace(&mut start, end + 1)..end];
    operator_positions(tokens, operators).into_iter().chain([tokens.len()]).map(part).collect()
}

/// What stands inside each outermost pair of brackets.
fn brackets<'t, 'a>(tokens: Tokens<'t, 'a>) -> Vec<Tokens<'t, 'a>> {
    let (mut insides, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        depth += token.nesting();
        match (token.nesting(), depth) {
            (1, 1) => start = at + 1,
            (-1, 0) => insides.push(&tokens[start..at]),
            _ => {}
        }
    }
    insides
}

fn gives_boolean(tokens: Tokens) -> bool {
    let last = split(tokens, &["and"]).pop().unwrap_or_default();
    !operator_positions(last, COMPARISONS).is_empty()
        || !operator_positions(last, &["not", "is", "is not"]).is_empty()
        || literal_of(last).is_some_and(|literal| literal.is_boolean())
}

/// The `{{ … }}` tags up to the end of the block that has just been opened.
fn printed_in_block<'t, 'a>(tags: &'t [Tag<'a>]) -> Vec<Tokens<'t, 'a>> {
    let mut depth = 1;
    let is_inside = |tag: &&Tag| {
        depth += i32::from(matches!(tag.keyword(), Some("if" | "for")));
        depth -= i32::from(matches!(tag.keyword(), Some("endif" | "endfor")));
        depth > 0
    };
    tags.iter().take_while(is_inside).filter(|tag| !tag.is_statement).map(|tag| &tag.tokens[..]).collect()
}

/// Whether the condition can only mean "is there one?": it is a stage's error, or it guards the printing of the very
/// same value, as in `{% if note %}Note: {{ note }}{% endif %}`.
fn asks_for_presence(condition: Tokens, printed: &[Tokens]) -> bool {
    let value = split(condition, &["|"])[0];
    let holds_value = |tokens: &Tokens| {
        let is_value = |at: usize| {
            let mut from_here = tokens[at..].iter().map(|token| token.text);
            (at == 0 || tokens[at - 1].text != ".") && value.iter().all(|token| from_here.next() == Some(token.text))
        };
        // One that is only tested again there is not printed.
        operator_positions(tokens, &["if"]).is_empty() && !gives_boolean(tokens) && (0..tokens.len()).any(is_value)
    };
    let is_error = |name: Reference| matches!(&name[..], [stages, _, error] if stages == "stages" && error == "error");
    printed.iter().any(holds_value) || name_of(value).is_some_and(is_error)
}

/// The parts of `stages['unit-tests'].status`, if the tokens are such a name and no more.
fn name_of(tokens: Tokens) -> Option<Reference> {
    let (first, mut rest) = tokens.split_first().filter(|(first, _)| first.is_name())?;
    let mut name = vec![first.text.to_owned()];
    loop {
        let part;
        (part, rest) = match rest {
            [] => return Some(name),
            [Token { text: ".", .. }, field, rest @ ..] => (field.text, rest),
            [Token { text: "[", .. }, field, Token { text: "]", .. }, rest @ ..] => (field.quoted()?, rest),
            // These leave a status as it is.
            [Token { text: "|", .. }, Token { text: "lower" | "trim" | "string", .. }, rest @ ..]
                if name.len() == 3 && name[2] == "status" =>
            {
                return rest.is_empty().then_some(name);
            }
            _ => return None,
        };
        name.push(part.to_owned());
    }
}

fn literal_of(tokens: Tokens) -> Option<Value> {
    match tokens {
        [Token { text: "true" | "True", .. }] => Some(true.into()),
        [Token { text: "false" | "False", .. }] => Some(false.into()),
        [only] if only.quoted().is_some() => only.quoted().map(Value::from),
        _ => tokens.iter().map(|token| token.text).collect::<String>().parse().ok().map(Value::Number),
    }
}
