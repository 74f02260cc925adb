//! Reads Slack's export: one source for each channel and day, as `Speaker: text` lines.

use std::collections::HashMap;

use chrono::NaiveDate;
use regex::{Captures, regex};
use serde_json::Value;

use super::items;
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, Part, text};

/// The files that mark a folder as an export.
pub(in crate::files) const INDEX_FILES: [&str; 2] = ["channels.json", "users.json"];

/// The folders inside a bundle at which an export starts.
pub(in crate::files) fn roots_in(bundle: &Bundle) -> Vec<String> {
    let roots = bundle.names().iter().filter_map(|name| name.strip_suffix(INDEX_FILES[0]));
    roots.filter(|root| bundle.has(&format!("{root}{}", INDEX_FILES[1]))).map(str::to_owned).collect()
}

/// Whether a file, named from an export's folder, is the export's own and not a document that lies beside it.
pub(in crate::files) fn owns(name: &str) -> bool {
    name.ends_with(".json") && name.matches(['/', '\\']).count() <= 1
}

pub(in crate::files) fn read_export(bundle: &mut Bundle, root: &str) -> Result<Vec<Part>, Cause> {
    let workspace = Workspace::of(&items::parse_json(&bundle.read(&format!("{root}users.json"))?)?);
    let mut parts = Vec::new();
    for name in bundle.names().to_vec() {
        let Some((channel, day)) = name.strip_prefix(root).filter(|name| owns(name)).and_then(channel_and_day) else {
            continue;
        };
        let parsed = bundle.read(&name).and_then(|bytes| Ok(workspace.day(&items::parse_json(&bytes)?, channel, day)));
        if bundle.is_exhausted() {
            return parsed.map(|_| parts);
        }
        // Named without the file, so that a later export finds the days that it shares with this one.
        if !parsed.as_ref().is_ok_and(|parsed| parsed.body.is_empty()) {
            parts.push(Part::new(format!("slack:{}{channel}/{day}", workspace.prefix), parsed));
        }
    }
    Ok(parts)
}

/// Reads one day's file that was taken out of an export.
pub(in crate::files) fn read_day(name: &str, messages: &Value) -> Option<ParsedSource> {
    let name = name.replace('\\', "/");
    let (channel, day) = channel_and_day(&name).filter(|_| messages[0]["ts"].is_string())?;
    Some(Workspace::default().day(messages, channel.rsplit('/').next()?, day))
}

fn channel_and_day(name: &str) -> Option<(&str, NaiveDate)> {
    let (channel, day) = name.strip_suffix(".json")?.rsplit_once('/')?;
    Some((channel, day.parse().ok()?))
}

#[derive(Default)]
struct Workspace {
    prefix: String,
    names: HashMap<String, String>,
}

impl Workspace {
    fn of(users: &Value) -> Self {
        let named =
            |user: &Value| Some((user["id"].as_str()?.to_owned(), name_of(&user["profile"]).or(name_of(user))?));
        Self {
            prefix: users[0]["team_id"].as_str().map(|team| format!("{team}/")).unwrap_or_default(),
            names: users.as_array().into_iter().flatten().filter_map(named).collect(),
        }
    }

    fn day(&self, messages: &Value, channel: &str, day: NaiveDate) -> ParsedSource {
        let said: Vec<_> =
            messages.as_array().into_iter().flatten().filter_map(|message| self.message(message)).collect();
        let body: Vec<_> = said.iter().map(|(speaker, words)| format!("{speaker}: {words}")).collect();
        ParsedSource::new(SourceType::Note, body.join("\n"))
            .dated(Some(day.to_string()))
            .with("channel", Some(channel))
            .with_participants(said.into_iter().map(|(speaker, _)| speaker))
    }

    /// Who said what. Nothing, for Slack's own notices.
    fn message(&self, message: &Value) -> Option<(String, String)> {
        let subtype = message["subtype"].as_str().unwrap_or_default();
        if regex!(r"^(?:channel_|group_|bot_(?:add|remove|enable|disable)|(?:un)?pinned_|reminder_|tombstone)")
            .is_match(subtype)
        {
            return None;
        }
        let user = message["user"].as_str().or(message["comment"]["user"].as_str());
        let speaker = user
            .and_then(|user| self.names.get(user).cloned())
            .or_else(|| name_of(&message["user_profile"]).or(name_of(&message["bot_profile"])))
            .or_else(|| message["username"].as_str().or(user).map(str::to_owned));
        let mut pieces = vec![&message["text"]];
        // A bot says its piece in attachments. Under a person's message they are previews of others' pages.
        if message["bot_id"].is_string() {
            for attachment in message["attachments"].as_array().into_iter().flatten() {
                let stated = ["pretext", "title", "text"].map(|field| &attachment[field]);
                pieces.extend(if stated.iter().any(|it| it.is_string()) {
                    stated.to_vec()
                } else {
                    vec![&attachment["fallback"]]
                });
            }
        }
        let words = pieces.into_iter().filter_map(Value::as_str).map(|piece| self.plain(piece)).collect::<Vec<_>>();
        let words = words.iter().flat_map(|piece| piece.lines()).map(str::trim).filter(|line| !line.is_empty());
        let words = words.collect::<Vec<_>>().join("\n");
        (!words.is_empty()).then(|| (speaker.unwrap_or_else(|| "Bot".into()), words))
    }

    /// Slack's markup as Markdown, with names in place of ids.
    fn plain(&self, marked_up: &str) -> String {
        let linked = regex!(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>").replace_all(marked_up, |link: &Captures| {
            let label = link.get(3).map(|label| label.as_str()).filter(|label| !label.is_empty()).unwrap_or(&link[2]);
            match &link[1] {
                "@" => format!("@{}", self.names.get(&link[2]).map_or(label, String::as_str)),
                "#" => format!("#{label}"),
                "!" if link.get(3).is_none() => format!("@{label}"),
                _ => label.to_owned(),
            }
        });
        // In "~5 or ~6 months" the tildes mean "about".
        text::unescape(
            &regex!(r"(^|[\s(])~([^~\s](?:[^~\n]*[^~\s(-])?)~($|[\s).,;:!?])").replace_all(&linked, "$1~~$2~~$3"),
        )
    }
}

fn name_of(profile: &Value) -> Option<String> {
    let names = ["real_name", "display_name", "name"].into_iter().filter_map(|field| profile[field].as_str());
    names.map(text::one_line).find(|name| !name.is_empty())
}
