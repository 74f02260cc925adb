//! Splits Jinja into tags and tokens. The engine has no stable way to show how it read a template.

/// A name, a run of digits, a quoted text or an operator. `not in` and `is not` are one token each.
#[derive(Clone, Copy)]
pub(in crate::pipeline) struct Token<'a> {
    pub(in crate::pipeline) text: &'a str,
    pub(super) start: usize,
    pub(super) end: usize,
}

/// A `{{ … }}` or a `{% … %}`.
pub(super) struct Tag<'a> {
    pub(super) is_statement: bool,
    /// With its braces.
    pub(super) code: &'a str,
    pub(super) tokens: Vec<Token<'a>>,
}

impl Tag<'_> {
    /// The `if` of `{% if … %}`.
    pub(super) fn keyword(&self) -> Option<&str> {
        self.tokens.first().filter(|_| self.is_statement).map(|token| token.text)
    }
}

impl Token<'_> {
    /// What stands between the quotes, if it is a quoted text without escapes.
    pub(super) fn quoted(&self) -> Option<&str> {
        self.text.strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']).filter(|text| !text.contains('\\'))
    }

    pub(super) fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    /// 1 if it opens a bracket, and -1 if it closes one.
    pub(super) fn nesting(&self) -> i32 {
        i32::from(matches!(self.text, "(" | "[" | "{")) - i32::from(matches!(self.text, ")" | "]" | "}"))
    }
}

/// The tags of a template, less its comments and what stands in `{% raw %}`.
pub(super) fn tags(source: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(found) = source[at..].find('{') {
        let start = at + found;
        at = start + 1;
        let closer = match source.as_bytes().get(at) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            Some(b'#') => {
                at = source[at + 1..].find("#}").map_or(source.len(), |end| at + 1 + end);
                continue;
            }
            _ => continue,
        };
        let tokens;
        (tokens, at) = scan(source, at + 1 + usize::from(source[at + 1..].starts_with(['-', '+'])), Some(closer));
        let tag = Tag { is_statement: closer == "%}", code: &source[start..at], tokens };
        if tag.keyword() == Some("raw") {
            let ends_raw = |&(end, _): &(usize, &str)| {
                source[at + end + 2..].trim_start_matches(['-', '+']).trim_start().starts_with("endraw")
            };
            at = source[at..].match_indices("{%").find(ends_raw).map_or(source.len(), |(end, _)| at + end);
        }
        tags.push(tag);
    }
    tags
}

pub(in crate::pipeline) fn of_expression(source: &str) -> Vec<Token<'_>> {
    scan(source, 0, None).0
}

/// The tokens from `at` up to `closer`, and where that ends.
fn scan<'a>(source: &'a str, mut at: usize, closer: Option<&str>) -> (Vec<Token<'a>>, usize) {
    let (mut tokens, mut depth) = (Vec::<Token>::new(), 0);
    loop {
        let rest = source[at..].trim_start();
        let start = source.len() - rest.len();
        let after_tag = closer.and_then(|closer| rest.strip_prefix(['-', '+']).unwrap_or(rest).strip_prefix(closer));
        if let Some(after) = after_tag.filter(|_| depth <= 0).or(rest.is_empty().then_some("")) {
            return (tokens, source.len() - after.len());
        }
        at = start + length_of_token(rest);
        let token = Token { text: &source[start..at], start, end: at };
        depth += token.nesting();
        let follows_dot = tokens.len() > 1 && tokens[tokens.len() - 2].text == ".";
        match (tokens.last_mut().filter(|_| !follows_dot), token.text) {
            (Some(last), "in") if last.text == "not" => (last.text, last.end) = ("not in", at),
            (Some(last), "not") if last.text == "is" => (last.text, last.end) = ("is not", at),
            _ => tokens.push(token),
        }
    }
}

fn length_of_token(rest: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let closes = |c: char| {
                let closes = c == quote && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            rest[1..].find(closes).map_or(rest.len(), |end| end + 2)
        }
        Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
        _ if ["==", "!=", "<=", ">=", "**", "//"].iter().any(|pair| rest.starts_with(pair)) => 2,
        first => first.map_or(0, char::len_utf8),
    }
}
