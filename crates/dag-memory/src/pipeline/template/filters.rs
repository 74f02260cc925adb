//! Jinja's filters for lists, made strict. The engine's own read a field that an item lacks as empty or false, hold any
//! text to be true, and put "10" before "9".

use std::borrow::Cow;
use std::cmp::Ordering;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};

use super::{to_text, truth};

pub(super) fn add_to(environment: &mut Environment<'static>) {
    // Our `join` ends by calling the engine's, which limits the size of the result.
    environment.add_filter("__join", filters::join);
    environment.add_filter("join", join);
    for (name, keeps) in [("selectattr", true), ("rejectattr", false)] {
        let filter =
            move |state: &mut State, list: Value, path: String, test: Option<String>, rest: Rest<ValueOrKwargs>| {
                if !matches!(test.as_deref(), Some("defined" | "undefined")) {
                    list.try_iter()?.try_for_each(|item| field(item, &path).map(drop))?;
                }
                let own = if keeps { filters::selectattr } else { filters::rejectattr };
                own(state, list, path.into(), or_truth(test), rest)
            };
        environment.add_filter(name, filter);
    }
    for (name, keeps) in [("select", true), ("reject", false)] {
        let filter = move |state: &mut State, list: Value, test: Option<String>, rest: Rest<ValueOrKwargs>| {
            let own = if keeps { filters::select } else { filters::reject };
            own(state, list, or_truth(test), rest)
        };
        environment.add_filter(name, filter);
    }
    for (name, wanted) in [("min", Ordering::Less), ("max", Ordering::Greater)] {
        environment.add_filter(name, move |state: &State, list: Value, options: Kwargs| -> Result<Value, Error> {
            let is_number_in_text = |item: Value| item.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
            if options.args().next().is_some() || !list.try_iter()?.any(is_number_in_text) {
                return if wanted.is_lt() {
                    filters::min(state, list, options)
                } else {
                    filters::max(state, list, options)
                };
            }
            let mut items = list.try_iter()?;
            let first = items.next().unwrap_or_default();
            items.try_fold(first, |best, item| Ok(if truth::order(&item, &best)? == wanted { item } else { best }))
        });
    }
}

fn or_truth(test: Option<String>) -> Option<Cow<'static, str>> {
    Some(test.map_or("__truth".into(), Cow::from))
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
