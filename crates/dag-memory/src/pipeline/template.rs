//! Strict Jinja: an unknown name is an error, and whatever is not text renders as JSON.

pub(super) mod conditions;
mod filters;
#[cfg(test)]
mod tests;
pub(super) mod tokens;
pub(super) mod truth;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, ValueKind};
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use regex::{Captures, Regex};
use serde_json::Value;

use self::conditions::{Comparison, Purpose};
use self::tokens::Token;
use super::MAX_OUTPUT_BYTES;

/// The engine recurses once for each operator in a chain and each `elif`, so these two keep it within the stack.
const MAX_CODE_CHARS: usize = 1000;
const MAX_BRANCHES: usize = 100;

/// The names that a template can use. Cloning it copies nothing.
pub(crate) type Scope = minijinja::Value;

/// Text with `{{ … }}` in it.
#[derive(Clone, Debug)]
pub(crate) struct Template(pub(crate) String);

/// A Jinja expression without its braces, such as `inputs.count > 3`.
#[derive(Clone, Debug)]
pub(crate) struct Expression(pub(crate) String);

/// A name with the fields that follow it, as in `stages.plan.output`.
pub(super) type Reference = Vec<String>;

/// What a template or an expression uses, as far as that can be told without running it.
#[derive(Default)]
pub(super) struct Analysis {
    pub(super) references: BTreeSet<Reference>,
    pub(super) comparisons: Vec<Comparison>,
}

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_debug(true);
    environment.set_fuel(Some(5_000_000));
    environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default());
    environment.set_formatter(|out, _, value| match value.kind() {
        // Only `{{ 'late' if false }}` gets here; an unknown name has been refused already.
        ValueKind::Undefined => Ok(()),
        _ => Ok(out.write_str(&to_text(value)?)?),
    });
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    filters::add_to(&mut environment);
    truth::add_to(&mut environment);
    environment
});

impl Template {
    pub(crate) fn render(&self, scope: &Scope) -> Result<String, String> {
        if !has_tags(&self.0) {
            return Ok(self.0.clone());
        }
        let (mut rendered, rewritten) = (LimitedBuffer(Vec::new()), conditions::in_template(&self.0).source);
        ENVIRONMENT
            .template_from_str(&rewritten)
            .and_then(|template| template.render_captured_to(scope.clone(), &mut rendered).map(drop))
            .map_err(|error| describe_rewritten(&error, &self.0, &rewritten))?;
        Ok(String::from_utf8_lossy(&rendered.0).into_owned())
    }

    /// What it uses, or why it does not compile.
    pub(super) fn analyse(&self) -> Result<Analysis, String> {
        if !has_tags(&self.0) {
            return Ok(Analysis::default());
        }
        let tags = tokens::tags(&self.0);
        tags.iter().try_for_each(|tag| check_length(tag.code))?;
        if tags.iter().filter(|tag| tag.keyword() == Some("elif")).count() > MAX_BRANCHES {
            return Err(format!("it has more than {MAX_BRANCHES} `elif` branches"));
        }
        ENVIRONMENT.template_from_str(&self.0).map_err(|error| describe(&error, &self.0))?;
        tags.iter().try_for_each(|tag| check_filters_and_tests(&tag.tokens))?;
        let dotted = subscripts_as_dots(&self.0);
        let template = ENVIRONMENT.template_from_str(&dotted).map_err(|error| describe(&error, &dotted))?;
        let comparisons = conditions::in_template(&self.0).comparisons;
        Ok(Analysis { references: references(template.undeclared_variables(true)), comparisons })
    }
}

impl Expression {
    /// Takes `x > 3` or `{{ x > 3 }}`.
    pub(super) fn new(text: &str) -> Self {
        Self(sole_expression(text.trim()).unwrap_or(text).trim().to_owned())
    }

    pub(crate) fn evaluate(&self, scope: &Scope) -> Result<Value, String> {
        let value = self.value(scope, Purpose::Value)?;
        to_json(&value).map_err(|error| describe(&error, &self.0))
    }

    pub(crate) fn is_true(&self, scope: &Scope) -> Result<bool, String> {
        Ok(self.value(scope, Purpose::Condition)?.is_true())
    }

    pub(super) fn analyse(&self) -> Result<Analysis, String> {
        check_length(&self.0)?;
        ENVIRONMENT.compile_expression(&self.0).map_err(|error| describe(&error, &self.0))?;
        check_filters_and_tests(&tokens::of_expression(&self.0))?;
        let dotted = subscripts_as_dots(&self.0);
        let expression = ENVIRONMENT.compile_expression(&dotted).map_err(|error| describe(&error, &dotted))?;
        let comparisons = conditions::in_expression(&self.0, Purpose::Value).comparisons;
        Ok(Analysis { references: references(expression.undeclared_variables(true)), comparisons })
    }

    fn value(&self, scope: &Scope, purpose: Purpose) -> Result<minijinja::Value, String> {
        let rewritten = conditions::in_expression(&self.0, purpose).source;
        let value = ENVIRONMENT
            .compile_expression(&rewritten)
            .and_then(|expression| expression.eval(scope.clone()))
            .map_err(|error| describe_rewritten(&error, &self.0, &rewritten))?;
        if value.is_undefined() { Err(format!("undefined value in `{}`", self.0)) } else { Ok(value) }
    }
}

/// Renders every text in `arguments`. One that is a single `{{ … }}` keeps the type of its value.
pub(crate) fn render_json(arguments: &Value, scope: &Scope) -> Result<Value, String> {
    match arguments {
        Value::String(text) => match sole_expression(text) {
            Some(_) => Expression::new(text).evaluate(scope),
            None => Template(text.clone()).render(scope).map(Value::String),
        },
        Value::Array(items) => items.iter().map(|item| render_json(item, scope)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| Ok((key.clone(), render_json(value, scope)?))).collect()
        }
        other => Ok(other.clone()),
    }
}

pub(crate) fn scope(names: &Value) -> Scope {
    Scope::from(Serde(names))
}

/// `outer` with a few more names.
pub(crate) fn extended(outer: &Scope, names: &Value) -> Scope {
    minijinja::value::merge_maps([outer.clone(), scope(names)])
}

fn has_tags(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|tag| text.contains(tag))
}

fn sole_expression(text: &str) -> Option<&str> {
    text.strip_prefix("{{")?.strip_suffix("}}").filter(|inner| !inner.contains("{{"))
}

pub(super) fn to_text(value: &minijinja::Value) -> Result<String, minijinja::Error> {
    value.as_str().map_or_else(|| Ok(to_json(value)?.to_string()), |text| Ok(text.to_owned()))
}

/// Unlike serialising, this refuses an undefined value at any depth.
fn to_json(value: &minijinja::Value) -> Result<Value, minijinja::Error> {
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Seq | ValueKind::Iterable => value.try_iter()?.map(|item| to_json(&item)).collect(),
        ValueKind::Map => {
            value.try_iter()?.map(|key| Ok((key.to_string(), to_json(&value.get_item(&key)?)?))).collect()
        }
        _ => serde_json::to_value(value)
            .map_err(|error| minijinja::Error::new(ErrorKind::BadSerialization, error.to_string())),
    }
}

fn describe(error: &minijinja::Error, source: &str) -> String {
    describe_rewritten(error, source, source)
}

/// The error arose in `rewritten`, which has the lines of `source` but not its columns.
fn describe_rewritten(error: &minijinja::Error, source: &str, rewritten: &str) -> String {
    match error.kind() {
        ErrorKind::WriteFailure => return "it renders to more than 9 MiB".to_owned(),
        ErrorKind::OutOfFuel => return "it loops too long".to_owned(),
        _ => {}
    }
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    let line = error.line().and_then(|line| source.lines().nth(line - 1)).unwrap_or(source).trim();
    let place = match error.range().and_then(|range| rewritten.get(range)) {
        Some(part) if line.len() > 120 && line.contains(part) => part,
        _ => line,
    };
    format!("{}{detail} in `{}`", error.kind(), place.chars().take(120).collect::<String>())
}

fn check_length(code: &str) -> Result<(), String> {
    if code.chars().count() > MAX_CODE_CHARS {
        Err(format!("an expression has more than {MAX_CODE_CHARS} characters"))
    } else {
        Ok(())
    }
}

/// The engine looks a filter or a test up only when it is reached, which could be hours into a run.
fn check_filters_and_tests(tokens: &[Token]) -> Result<(), String> {
    for pair in tokens.windows(2) {
        let (kind, name) = match pair[0].text {
            "|" => ("filter", pair[1].text),
            "is" | "is not" => ("test", pair[1].text),
            _ => continue,
        };
        if pair[1].is_name() && Expression(format!("'{name}' is {kind}")).is_true(&scope(&Value::Null)) == Ok(false) {
            return Err(format!("there is no {kind} `{name}`"));
        }
    }
    Ok(())
}

/// Marks a name that [`subscripts_as_dots`] has encoded.
const ENCODED: &str = "__hex_";

/// Turns `stages['unit-tests']` into a dotted name, the only kind that the engine reports.
fn subscripts_as_dots(source: &str) -> String {
    static SUBSCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(stages|inputs)\[ *['"]([^'"\]]+)['"] *\]"#).expect("the pattern is fixed and valid")
    });
    if !source.contains('[') {
        return source.to_owned();
    }
    SUBSCRIPT
        .replace_all(source, |found: &Captures| format!("{}.{ENCODED}{}", &found[1], hex::encode(&found[2])))
        .into()
}

fn references(dotted: HashSet<String>) -> BTreeSet<Reference> {
    let decoded = |part: &str| String::from_utf8(hex::decode(part.strip_prefix(ENCODED)?).ok()?).ok();
    dotted
        .iter()
        .filter(|path| ENVIRONMENT.globals().all(|(function, _)| function != *path))
        .map(|path| path.split('.').map(|part| decoded(part).unwrap_or_else(|| part.to_owned())).collect())
        .collect()
}

/// A buffer that refuses to grow past the limit on outputs.
struct LimitedBuffer(Vec<u8>);

impl io::Write for LimitedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Room for a whole output and the prompt around it.
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES + (1 << 20) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
