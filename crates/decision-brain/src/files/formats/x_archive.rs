//! Streams the archive that X (Twitter) gives an account's owner: one source for each post of their own.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use chrono::DateTime;
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::parts::Parts;
use crate::files::{Cause, ParsedSource, Part, text};

const MAX_RECORD_BYTES: u64 = 4 << 20;
/// The most that the texts of long posts may take. They are all kept while the posts are read.
const MAX_LONG_BYTES: u64 = 128 << 20;

/// Whether a file's name is that of an archive's list of posts.
pub(in crate::files) fn holds_posts(name: &str) -> bool {
    regex!(r"(?i)(?:^|[/\\])tweets?(?:-part[0-9]+)?\.js$").is_match(name)
}

/// Whether a file is one that X adds to explain the archive. `is_beside` tells whether a path from its folder exists.
pub(in crate::files) fn is_guide(file_name: &str, is_beside: impl Fn(&str) -> bool) -> bool {
    file_name == "Your archive.html" || file_name == "README.txt" && is_beside("manifest.js")
}

/// What the files beside a list of posts say.
#[derive(Default)]
struct Account {
    name: Option<String>,
    /// By the second at which they were written, and their place in the file.
    long_posts: BTreeMap<(i64, usize), String>,
}

/// Reads a list of posts, with its author and the whole text of its long posts from the files beside it.
pub(in crate::files) fn read_in(bundle: &mut Bundle, list: &str, parts: &mut Parts) -> Result<(), Cause> {
    let (folder, mut account) = (&list[..list.rfind('/').map_or(0, |slash| slash + 1)], Account::default());
    for name in ["account.js", "note-tweet.js"].map(|name| format!("{folder}{name}")) {
        if bundle.has(&name) {
            for_each_record(&mut bundle.open(&name, MAX_LONG_BYTES)?.0, &mut |record| {
                account.note(&record);
                Ok(())
            })?;
        }
    }
    account.read(&mut bundle.open(list, u64::MAX)?.0, parts)
}

/// Reads a list of posts that was taken out of its archive.
pub(in crate::files) fn read_posts(list: &mut dyn Read, parts: &mut Parts) -> Result<(), Cause> {
    Account::default().read(list, parts)
}

/// Each file is a script that assigns one JSON array.
fn for_each_record(source: &mut dyn Read, take: &mut dyn FnMut(Value) -> Result<(), Cause>) -> Result<(), Cause> {
    let (mut script, mut opening) = (text::as_exported(source)?, Vec::new());
    script.by_ref().take(1000).read_until(b'[', &mut opening)?;
    if !regex!(r"\A\s*(?:window\.[\w.]+\s*=\s*)?\[\z").is_match(&String::from_utf8_lossy(&opening)) {
        return Err(Cause::damaged("it is no list of posts"));
    }
    loop {
        match script.fill_buf()?.first() {
            Some(b']') => return Ok(()),
            Some(b',' | b' ' | b'\t' | b'\r' | b'\n') => script.consume(1),
            Some(b'{') => {
                let mut json = serde_json::Deserializer::from_reader(script.by_ref().take(MAX_RECORD_BYTES));
                take(
                    Value::deserialize(&mut json)
                        .map_err(|error| Cause::damaged(format_args!("bad JSON ({error})")))?,
                )?;
            }
            _ => return Err(Cause::damaged("its list of posts breaks off")),
        }
    }
}

impl Account {
    fn note(&mut self, record: &Value) {
        let (account, long) = (&record["account"], &record["noteTweet"]);
        let name = account["accountDisplayName"].as_str().or(account["username"].as_str());
        self.name = self.name.take().or(name.map(str::to_owned));
        let written = long["createdAt"].as_str().and_then(|time| DateTime::parse_from_rfc3339(time).ok());
        if let Some((written, words)) = written.zip(long["core"]["text"].as_str()) {
            self.long_posts.insert((written.timestamp(), self.long_posts.len()), words.to_owned());
        }
    }

    fn read(&self, list: &mut dyn Read, parts: &mut Parts) -> Result<(), Cause> {
        for_each_record(list, &mut |record| self.post(&record).map_or(Ok(()), |post| parts.add(post)))
    }

    /// Nothing, for a repost, whose words are someone else's, and for a version that was edited afterwards.
    fn post(&self, record: &Value) -> Option<Part> {
        let post = record.get("tweet").unwrap_or(record);
        let id = post["id_str"].as_str().or(post["id"].as_str())?;
        let edits = &post["edit_info"];
        let versions = [&edits["initial"], &edits["edit"]["editControlInitial"]];
        let versions = versions.iter().find_map(|it| it["editTweetIds"].as_array()).map_or(&[][..], Vec::as_slice);
        if versions.last().is_some_and(|last| *last != id) {
            return None;
        }
        let mut words =
            post["full_text"].as_str().or(post["text"].as_str()).filter(|words| !words.starts_with("RT @"))?.to_owned();
        let posted = post["created_at"].as_str().and_then(|time| {
            DateTime::parse_from_str(time, "%a %b %d %T %z %Y").or_else(|_| DateTime::parse_from_rfc3339(time)).ok()
        });
        // A long post is cut short here. Its whole text is filed apart, and only its time links the two.
        let around = posted.map(|time| (time.timestamp() - 2, 0)..(time.timestamp() + 3, 0));
        let mut around = around.into_iter().flat_map(|seconds| self.long_posts.range(seconds)).map(|(_, whole)| whole);
        if let Some(whole) =
            around.find(|whole| text::unescape(&words).contains(&whole.chars().take(20).collect::<String>()))
        {
            words.clone_from(whole);
        }
        for link in post["entities"]["urls"].as_array().into_iter().flatten() {
            if let (Some(short), Some(full)) =
                (link["url"].as_str().filter(|it| !it.is_empty()), link["expanded_url"].as_str())
            {
                words = words.replacen(short, full, 1);
            }
        }
        let parsed = ParsedSource::new(SourceType::Tweet, text::unescape(&words).replace('\0', ""))
            .dated(posted.map(|time| time.to_rfc3339()))
            .with("author", self.name.as_ref())
            .with("archive", Some("x"));
        // Under its first address, an edit that comes with a later export is a new version of the same source.
        let id = versions.first().and_then(Value::as_str).unwrap_or(id);
        Some(Part::new(format!("https://x.com/i/status/{id}"), Ok(parsed)))
    }
}
