//! Jinja's filters for lists, made strict: the engine's own read a field that an item lacks as empty or false.

use std::borrow::Cow;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};

use super::template::to_text;

pub(super) fn add_to(environment: &mut Environment<'static>) {
    // The engine's own still does the joining, since it stops at a result that is too large.
    environment.add_filter("__join", filters::join);
    environment.add_filter("join", join);
    for (name, keeps) in [("selectattr", true), ("rejectattr", false)] {
        let filter =
            move |state: &mut State, list: Value, path: String, test: Option<String>, rest: Rest<ValueOrKwargs>| {
                if !matches!(test.as_deref(), Some("defined" | "undefined")) {
                    list.try_iter()?.try_for_each(|item| field(item, &path).map(drop))?;
                }
                let own = if keeps { filters::selectattr } else { filters::rejectattr };
                own(state, list, path.into(), test.map(Cow::from), rest)
            };
        environment.add_filter(name, filter);
    }
}

fn join(state: &mut State, list: Value, joiner: Option<String>, options: Kwargs) -> Result<Value, Error> {
    if list.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let path: Option<&str> = options.get("attribute")?;
    options.assert_all_used()?;
    let text_of = |item| match path {
        Some(path) => to_text(&field(item, path)?),
        None => to_text(&item),
    };
    let texts: Vec<String> = list.try_iter()?.map(text_of).collect::<Result<_, _>>()?;
    state.apply_filter("__join", &[texts.into(), joiner.unwrap_or_default().into()])
}

/// The field of `item` at a dotted path, in which a number is a position.
fn field(item: Value, path: &str) -> Result<Value, Error> {
    let step =
        |value: Value, part: &str| part.parse().map_or_else(|_| value.get_attr(part), |at| value.get_item_by_index(at));
    let found = path.split('.').try_fold(item, step).ok().filter(|found| !found.is_undefined());
    found.ok_or_else(|| Error::new(ErrorKind::UndefinedError, format!("an item has no field `{path}`")))
}
