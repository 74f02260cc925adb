//! Reads the archive that X (Twitter) gives an account's owner: one source for each post of their own.

use chrono::DateTime;
use regex::regex;
use serde_json::Value;

use super::items;
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, Part, text};

/// Whether a file's name is that of an archive's list of posts.
pub(in crate::files) fn holds_posts(name: &str) -> bool {
    regex!(r"(?i)(?:^|[/\\])tweets?(?:-part[0-9]+)?\.js$").is_match(name)
}

/// Whether a file is one that X adds to explain the archive. `is_beside` tells whether a path from its folder exists.
pub(in crate::files) fn is_guide(file_name: &str, is_beside: impl Fn(&str) -> bool) -> bool {
    file_name == "Your archive.html" || file_name == "README.txt" && is_beside("manifest.js")
}

/// Reads a list of posts, with its author and the whole text of its long posts from the files beside it.
pub(in crate::files) fn read_in(bundle: &mut Bundle, list: &str) -> Result<Vec<Part>, Cause> {
    let folder = &list[..list.rfind('/').map_or(0, |slash| slash + 1)];
    let mut beside = |file_name: &str| match format!("{folder}{file_name}") {
        name if bundle.has(&name) => records(&bundle.read(&name)?),
        _ => Ok(Vec::new()),
    };
    let (accounts, long_posts) = (beside("account.js")?, beside("note-tweet.js")?);
    let author = accounts
        .first()
        .and_then(|it| it["account"]["accountDisplayName"].as_str().or(it["account"]["username"].as_str()));
    Ok(records(&bundle.read(list)?)?.iter().filter_map(|record| post(record, author, &long_posts)).collect())
}

/// Reads a list of posts that was taken out of its archive.
pub(in crate::files) fn read_posts(bytes: &[u8]) -> Result<Vec<Part>, Cause> {
    Ok(records(bytes)?.iter().filter_map(|record| post(record, None, &[])).collect())
}

/// Each file is a script that assigns one JSON array.
fn records(bytes: &[u8]) -> Result<Vec<Value>, Cause> {
    let script = text::decode(bytes)?;
    let array = regex!(r"\A\s*window\.[\w.]+\s*=|;\s*\z").replace_all(&script, "");
    match items::parse_json(array.as_bytes())? {
        Value::Array(records) => Ok(records),
        _ => Err(Cause::damaged("it is no list of posts")),
    }
}

/// Nothing, for a repost, whose words are someone else's.
fn post(record: &Value, author: Option<&str>, long_posts: &[Value]) -> Option<Part> {
    let post = record.get("tweet").unwrap_or(record);
    let id = post["id_str"].as_str().or(post["id"].as_str())?;
    let mut words =
        post["full_text"].as_str().or(post["text"].as_str()).filter(|words| !words.starts_with("RT @"))?.to_owned();
    let posted = post["created_at"].as_str().and_then(|time| {
        DateTime::parse_from_str(time, "%a %b %d %T %z %Y").or_else(|_| DateTime::parse_from_rfc3339(time)).ok()
    });
    // A long post is cut short here. Its whole text is filed apart, and only its time links the two.
    let is_same = |long: &&Value| {
        let written = long["createdAt"].as_str().and_then(|time| DateTime::parse_from_rfc3339(time).ok());
        let opening: String = long["core"]["text"].as_str().unwrap_or_default().chars().take(20).collect();
        written.zip(posted).is_some_and(|(written, posted)| (written - posted).num_seconds().abs() <= 2)
            && text::unescape(&words).contains(&opening)
    };
    if let Some(whole) =
        long_posts.iter().map(|it| &it["noteTweet"]).find(is_same).and_then(|it| it["core"]["text"].as_str())
    {
        words = whole.to_owned();
    }
    for link in post["entities"]["urls"].as_array().into_iter().flatten() {
        if let (Some(short), Some(full)) =
            (link["url"].as_str().filter(|it| !it.is_empty()), link["expanded_url"].as_str())
        {
            words = words.replacen(short, full, 1);
        }
    }
    let parsed =
        ParsedSource::new(SourceType::Tweet, text::unescape(&words)).dated(posted.map(|time| time.to_rfc3339()));
    Some(Part::new(format!("https://x.com/i/status/{id}"), Ok(parsed.with("author", author))))
}
