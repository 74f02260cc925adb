//! What text means in a condition or a comparison. Where that is not plain, it is an error.

use std::cmp::Ordering;

use minijinja::value::{Rest, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};

/// The longest text that an error quotes. It is never cut, since half a secret could not be redacted.
const MAX_QUOTED_BYTES: usize = 60;

/// The filters that [`super::conditions`] puts in, and the engine's own tests that compare.
pub(super) fn add_to(environment: &mut Environment<'static>) {
    // What the engine holds to be false is passed on as it is, so that `{{ tag and "--tag" }}` can print nothing.
    environment.add_filter("__truth", |value: Value| -> Result<Value, Error> {
        let truth = is_true(&value)?;
        Ok(if value.is_true() { truth.into() } else { value })
    });
    environment.add_filter("__presence", |value: Value| -> Result<Value, Error> {
        Ok(if defined(&value)?.is_true() { is_true(&value).unwrap_or(true).into() } else { value })
    });
    environment.add_filter("__factor", |value: Value| value.as_str().and_then(number).unwrap_or(value));
    environment.add_filter("__compare", compare_chain);
    environment.add_filter("bool", |value: Value| is_true(&value));
    environment.add_test("__truth", |value: Value| is_true(&value));
    environment.add_test("empty", |value: Value| -> Result<bool, Error> {
        let is_blank = defined(&value)?.as_str().is_some_and(|text| text.trim().is_empty());
        Ok(is_blank || value.is_none() || value.len() == Some(0))
    });
    for (name, truth) in [("true", true), ("false", false)] {
        environment.add_test(name, move |value: Value| match value.kind() {
            ValueKind::String => are_equal(&value, &truth.into()),
            kind => Ok(kind == ValueKind::Bool && value.is_true() == truth),
        });
    }
    let tests: [&[&'static str]; 7] = [
        &["==", "eq", "equalto"],
        &["!=", "ne"],
        &["<", "lt", "lessthan"],
        &["<=", "le"],
        &[">", "gt", "greaterthan"],
        &[">=", "ge"],
        &["in"],
    ];
    for (name, operator) in tests.into_iter().flat_map(|names| names.iter().map(|name| (*name, names[0]))) {
        environment
            .add_test(name, move |state: &State, left: Value, right: Value| compare(state, &left, operator, &right));
    }
}

/// `true`, `yes` or `on`, or their opposites, in any case.
pub(in crate::pipeline) fn yes_or_no(word: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 4]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_yes = is_one_of(["true", "yes", "y", "on"]);
    (is_yes || is_one_of(["false", "no", "n", "off"])).then_some(is_yes)
}

/// How two values stand in order. Text that holds a number counts as that number.
pub(super) fn order(left: &Value, right: &Value) -> Result<Ordering, Error> {
    let as_number = |value: &Value| value.as_str().map_or_else(|| value.is_number().then(|| value.clone()), number);
    match (as_number(left).zip(as_number(right)), left.as_str().zip(right.as_str())) {
        (Some((one, other)), Some((left_text, right_text)))
            if [left_text, right_text].iter().all(|text| text.contains('.') && !text.contains('-'))
                && one.cmp(&other) != version_order(left_text.trim(), right_text.trim()) =>
        {
            let (left, right) = (shown(left), shown(right));
            Err(unclear(format!(
                "{left} and {right} stand in one order as numbers and in another as versions; \
                 add `| float`, or `| split('.') | map('int') | list`"
            )))
        }
        (Some((one, other)), _) => Ok(one.cmp(&other)),
        (None, Some((left, right))) => Ok(version_order(left, right)),
        _ if left.kind() == right.kind() || (is_list(left) && is_list(right)) => Ok(left.cmp(right)),
        _ => Err(unclear(format!("{} is neither more nor less than {}", shown(left), shown(right)))),
    }
}

fn is_true(value: &Value) -> Result<bool, Error> {
    let answer_of = |item: Value| match item.kind() {
        ValueKind::Bool => Some(item.is_true()),
        _ => yes_or_no(item.as_str()?.trim()),
    };
    // `{"approved": false}` is not empty, and yet it says no.
    let holds_a_no = match defined(value)?.kind() {
        ValueKind::String => return truth_of_text(value),
        ValueKind::Map => value.try_iter()?.any(|key| value.get_item(&key).ok().and_then(answer_of) == Some(false)),
        ValueKind::Seq => {
            value.try_iter()?.map(answer_of).collect::<Option<Vec<_>>>().is_some_and(|all| all.contains(&false))
        }
        _ => false,
    };
    if holds_a_no {
        let advice = "test one of its parts, or write `… is not empty`";
        return Err(unclear(format!("{} that holds a false is neither true nor false; {advice}", shown(value))));
    }
    Ok(value.is_true())
}

fn truth_of_text(value: &Value) -> Result<bool, Error> {
    let text = value.as_str().unwrap_or_default().trim();
    // An agent answers `**No.**`, and jq prints `"false"`.
    let word = text.trim_matches(['"', '\'', '*', '`', '.']);
    let is_nothing = ["", "\"\"", "null", "none", "[]", "{}"].iter().any(|nothing| nothing.eq_ignore_ascii_case(text));
    let truth = is_nothing.then_some(false).or(yes_or_no(word)).or_else(|| Some(number(text)?.is_true()));
    truth.ok_or_else(|| {
        let advice = "compare it with `==`, or write `… is not empty` to ask whether there is any text";
        unclear(format!("{} is neither true nor false; {advice}", shown(value)))
    })
}

/// `rest` is an operator and a value, or several of each as in `0 < x <= 5`.
fn compare_chain(state: &State, first: Value, rest: Rest<Value>) -> Result<bool, Error> {
    let mut left = &first;
    for [operator, right] in rest.as_chunks().0 {
        if !compare(state, left, operator.as_str().unwrap_or_default(), right)? {
            return Ok(false);
        }
        left = right;
    }
    Ok(true)
}

fn compare(state: &State, left: &Value, operator: &str, right: &Value) -> Result<bool, Error> {
    let (left, right) = (defined(left)?, defined(right)?);
    Ok(match operator {
        "==" => are_equal(left, right)?,
        "!=" => !are_equal(left, right)?,
        "<" => order(left, right)?.is_lt(),
        "<=" => order(left, right)?.is_le(),
        ">" => order(left, right)?.is_gt(),
        ">=" => order(left, right)?.is_ge(),
        "in" => contains(state, right, left)?,
        _ => !contains(state, right, left)?,
    })
}

fn are_equal(left: &Value, right: &Value) -> Result<bool, Error> {
    let (text, other) = if left.kind() == ValueKind::String { (left, right) } else { (right, left) };
    Ok(match (text.as_str(), other.kind()) {
        (Some(_), ValueKind::Bool) => truth_of_text(text)? == other.is_true(),
        (Some(text), ValueKind::Number) => number(text).as_ref() == Some(other),
        _ => left == right,
    })
}

fn contains(state: &State, whole: &Value, part: &Value) -> Result<bool, Error> {
    match whole.kind() {
        ValueKind::String | ValueKind::Map => minijinja::tests::is_in(state, part, whole),
        _ if is_list(whole) => {
            // One that is equal settles it, whatever is unclear about the others.
            let answers: Vec<_> = whole.try_iter()?.map(|item| are_equal(part, &item)).collect();
            let is_found = answers.iter().any(|answer| matches!(answer, Ok(true)));
            if is_found { Ok(true) } else { answers.into_iter().find(Result::is_err).unwrap_or(Ok(false)) }
        }
        _ => Err(unclear(format!("nothing can be `in` {}", shown(whole)))),
    }
}

fn number(text: &str) -> Option<Value> {
    let text = text.trim();
    let fraction = || text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
    text.parse::<i64>().ok().map(Value::from).or_else(fraction)
}

/// Alphabetical, except that each run of digits counts as a number: `v1.9.0` comes before `v1.10.0`.
fn version_order(left: &str, right: &str) -> Ordering {
    fn parts(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() && next.is_ascii_digit()).map(|run| {
            let digits = &run[run.iter().take_while(|byte| **byte == b'0').count()..];
            (if run[0].is_ascii_digit() { b'0' } else { run[0] }, digits.len(), digits)
        })
    }
    parts(left).cmp(parts(right))
}

fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

fn defined(value: &Value) -> Result<&Value, Error> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

fn shown(value: &Value) -> String {
    match (value.as_str().map(str::trim), value.kind()) {
        (Some(text), _) if text.len() <= MAX_QUOTED_BYTES && !text.contains('\n') => format!("the text \"{text}\""),
        (Some(_), _) => "a long text".to_owned(),
        (_, ValueKind::None) => "null".to_owned(),
        (_, ValueKind::Map) => "an object".to_owned(),
        _ if is_list(value) => "a list".to_owned(),
        _ => value.to_string(),
    }
}

fn unclear(why: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, why)
}
