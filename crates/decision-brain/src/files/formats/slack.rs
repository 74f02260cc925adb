//! Reads Slack's export: one source for each channel and day, as `Speaker: text` lines.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::NaiveDate;
use regex::{Captures, regex};
use serde_json::Value;

use super::items;
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::parts::Parts;
use crate::files::{Cause, ParsedSource, Part, text};

/// Who is in a workspace, and in the organisation that it belongs to.
const USER_LISTS: [&str; 2] = ["users.json", "org_users.json"];
const DIRECT_LISTS: [&str; 2] = ["dms.json", "mpims.json"];

/// Whether the folder that has these files is an export.
pub(in crate::files) fn is_export(has: impl Fn(&str) -> bool) -> bool {
    has("org_users.json") || has("users.json") && (has("channels.json") || has("dms.json"))
}

/// The folders inside a bundle at which an export starts, or a workspace of an organisation's export.
pub(in crate::files) fn roots_in(bundle: &Bundle) -> BTreeSet<String> {
    let folders = bundle.names().iter().filter(|name| name.ends_with("users.json") || name.ends_with("channels.json"));
    let folders = folders.map(|name| &name[..name.rfind('/').map_or(0, |slash| slash + 1)]);
    let is_root = |folder: &&str| {
        is_export(|name| bundle.has(&format!("{folder}{name}")))
            || organisation_of(folder).is_some_and(|outer| bundle.has(&format!("{outer}org_users.json")))
    };
    folders.filter(is_root).map(str::to_owned).collect()
}

/// `export/` for `export/teams/sales/`.
fn organisation_of(root: &str) -> Option<&str> {
    root.strip_suffix('/')?.rsplit_once('/')?.0.strip_suffix("teams")
}

/// Whether a file, named from an export's folder, is the export's own and not a document that lies beside it.
pub(in crate::files) fn owns(name: &str) -> bool {
    name.ends_with(".json") && name.matches(['/', '\\']).count() <= 1
}

pub(in crate::files) fn read_exports(bundle: &mut Bundle, parts: &mut Parts) -> Result<(), Cause> {
    roots_in(bundle).iter().try_for_each(|root| read_export(bundle, root, parts))
}

fn read_export(bundle: &mut Bundle, root: &str, parts: &mut Parts) -> Result<(), Cause> {
    let mut listed = |names: Vec<String>| {
        let mut rows = Vec::new();
        for name in names {
            if bundle.has(&name)
                && let Value::Array(more) = items::parse_json(&bundle.read(&name)?)?
            {
                rows.extend(more);
            }
        }
        Ok::<_, Cause>(rows)
    };
    let organisation = organisation_of(root).map(|outer| format!("{outer}org_users.json"));
    let users = USER_LISTS.iter().map(|name| format!("{root}{name}")).chain(organisation);
    let mut workspace = Workspace::of(&listed(users.collect())?);
    // An organisation's workspaces may each have a channel of one name.
    if let Some(outer) = organisation_of(root) {
        workspace.prefix += &root[outer.len() + "teams/".len()..];
    }
    let direct = listed(DIRECT_LISTS.iter().map(|name| format!("{root}{name}")).collect())?;
    let direct: HashSet<_> = direct.iter().flat_map(|it| [&it["id"], &it["name"]]).filter_map(Value::as_str).collect();
    for name in bundle.names().to_vec() {
        let Some((channel, day)) = name.strip_prefix(root).filter(|name| owns(name)).and_then(channel_and_day) else {
            continue;
        };
        let is_direct = direct.contains(channel) || regex!(r"^(?:D[0-9][0-9A-Z]{7,}$|mpdm-)").is_match(channel);
        if is_direct && !parts.options.direct_messages {
            continue;
        }
        let parsed = bundle.read(&name).and_then(|bytes| Ok(workspace.day(&items::parse_json(&bytes)?, channel, day)));
        if bundle.is_exhausted() {
            return parsed.map(drop);
        }
        // Named without the file, so that a later export finds the days that it shares with this one.
        if !parsed.as_ref().is_ok_and(|parsed| parsed.body.is_empty()) {
            parts.add(Part::new(format!("slack:{}{channel}/{day}", workspace.prefix), parsed))?;
        }
    }
    Ok(())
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
    /// The ids of its guests.
    guests: HashSet<String>,
    /// The ids of the workspaces that its members belong to.
    teams: HashSet<String>,
}

impl Workspace {
    fn of(users: &[Value]) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let named = |user: &Value| Some((text(&user["id"])?, name_of(&user["profile"]).or(name_of(user))?));
        let (guests, members): (Vec<_>, Vec<_>) = users.iter().partition(|user| is_guest(user));
        let team = users.first().and_then(|user| user["team_id"].as_str());
        Self {
            prefix: team.map(|team| format!("{team}/")).unwrap_or_default(),
            names: users.iter().filter_map(named).collect(),
            guests: guests.into_iter().filter_map(|user| text(&user["id"])).collect(),
            teams: members.into_iter().filter_map(|user| text(&user["team_id"])).collect(),
        }
    }

    /// Whether a message is by a guest, or by someone of another company in a shared channel.
    fn is_by_outsider(&self, message: &Value, user: &str) -> bool {
        let team = message["user_team"].as_str().or(message["team"].as_str());
        let is_foreign = team.is_some_and(|team| !self.teams.is_empty() && !self.teams.contains(team));
        self.guests.contains(user)
            || !self.names.contains_key(user) && (is_foreign || is_guest(&message["user_profile"]))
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
        let is_guest = user.is_some_and(|user| self.is_by_outsider(message, user)) && !message["bot_id"].is_string();
        let speaker = speaker.map(|name| if is_guest { format!("{name} (guest)") } else { name });
        let mut pieces = Vec::new();
        texts_in(&message["text"], &mut pieces);
        // A bot says its piece in blocks and attachments. A person's blocks repeat their text, and their attachments
        // are previews of others' pages.
        if message["bot_id"].is_string() {
            texts_in(&message["blocks"], &mut pieces);
            for attachment in message["attachments"].as_array().into_iter().flatten() {
                let before = pieces.len();
                ["pretext", "title", "text", "fields", "blocks"]
                    .iter()
                    .for_each(|key| texts_in(&attachment[key], &mut pieces));
                if pieces.len() == before {
                    texts_in(&attachment["fallback"], &mut pieces);
                }
            }
        }
        // Its text and its blocks may say the same, in different markup.
        let mut seen = HashSet::new();
        let words = pieces.iter().map(|piece| self.plain(piece));
        let words: Vec<_> =
            words.filter(|piece| seen.insert(piece.replace(|letter: char| !letter.is_alphanumeric(), ""))).collect();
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
        // A field of a block has its name in bold on the line above its value.
        let linked = regex!(r"^\*([^*\n]{1,40}?):?\*:?\n([^\n]+)$").replace(&linked, "$1: $2").replace('\0', "");
        // In "~5 or ~6 months" the tildes mean "about".
        text::unescape(
            &regex!(r"(^|[\s(])~([^~\s](?:[^~\n]*[^~\s(-])?)~($|[\s).,;:!?])").replace_all(&linked, "$1~~$2~~$3"),
        )
    }
}

fn is_guest(user: &Value) -> bool {
    ["is_restricted", "is_ultra_restricted", "is_stranger"].iter().any(|flag| user[flag] == true)
}

/// The texts of a message's blocks, without the labels of its buttons.
fn texts_in(block: &Value, texts: &mut Vec<String>) {
    match (block, block["type"].as_str(), block["title"].as_str().zip(block["value"].as_str())) {
        (Value::String(text), ..) => texts.push(text.clone()),
        (Value::Array(blocks), ..) => blocks.iter().for_each(|block| texts_in(block, texts)),
        (_, _, Some((name, value))) => texts.push(format!("{name}: {value}")),
        (_, Some("rich_text_section"), _) => {
            let runs = block["elements"].as_array().into_iter().flatten();
            let runs = runs.filter_map(|run| Some((run["text"].as_str()?, run["style"]["strike"] == true)));
            texts.push(text::join_runs(&Vec::from_iter(runs)));
        }
        (Value::Object(_), kind, _) if kind != Some("actions") => {
            ["text", "fields", "elements"].iter().for_each(|key| texts_in(&block[key], texts));
        }
        _ => {}
    }
}

fn name_of(profile: &Value) -> Option<String> {
    let names = ["real_name", "display_name", "name"].into_iter().filter_map(|field| profile[field].as_str());
    names.map(text::one_line).find(|name| !name.is_empty())
}
