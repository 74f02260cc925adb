//! Slack's and X's exports, other archives, and items in JSON.

use decision_brain::SourceType;
use decision_brain::files::{ReadOptions, read_bytes, read_paths};
use serde_json::json;

use super::{check_refused, claiming_size, entries, zip};

#[test]
fn a_slack_export_gives_one_source_a_channel_and_day_zipped_or_not() {
    let day = json!([
        { "user": "U1", "subtype": "channel_join", "text": "<@U1> has joined", "ts": "1.0" },
        { "user": "U1", "text": "<@U2> MRR is ~$40k~ $42k &amp; runway ~9 or ~10 months, see <https://a.test|the sheet>", "ts": "2.0" },
        { "user": "U2", "text": "Good", "attachments": [{ "text": "A stranger's page" }], "ts": "3.0" },
        { "bot_id": "B1", "username": "Billing", "text": "", "attachments": [{ "text": "Acme paid" }], "ts": "4.0" },
    ]);
    let members = [
        ("channels.json", "[]"),
        (
            "users.json",
            r#"[{"id": "U1", "team_id": "T1", "profile": {"real_name": "Ann Lee"}}, {"id": "U2", "name": "bo"}]"#,
        ),
        ("sales/2026-03-01.json", &day.to_string()),
        ("sales/2026-03-02.json", r#"[{"user": "U2", "subtype": "channel_leave", "text": "left", "ts": "5.0"}]"#),
        ("sales/2026-03-03.json", "[{"),
    ];
    let zipped = entries("export.zip", zip(&members));
    let item = zipped[0].item.as_ref().unwrap();
    let text =
        "Ann Lee: @bo MRR is ~~$40k~~ $42k & runway ~9 or ~10 months, see the sheet\nbo: Good\nBilling: Acme paid";
    assert_eq!(
        [&item["source_ref"], &item["valid_at"], &item["body"]],
        ["slack:T1/sales/2026-03-01", "2026-03-01", text]
    );
    assert!(zipped.len() == 2 && zipped[1].item.is_err());
    let renamed = entries("export.zip", zip(&[members[0], members[1], ("research/2026-03-01.json", members[2].1)]));
    assert_eq!(renamed[0].item.as_ref().unwrap()["source_type"], "note");

    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("export/sales")).unwrap();
    members
        .iter()
        .for_each(|(name, content)| std::fs::write(folder.path().join("export").join(name), content).unwrap());
    assert_eq!(read_paths(&[folder.path().into()], &ReadOptions::default()).collect::<Vec<_>>(), zipped);
}

#[test]
fn an_x_archive_gives_its_owners_own_posts_in_full() {
    let post = |id: &str, text: &str| {
        let link = json!({ "url": "https://t.co/1", "expanded_url": "https://us.test" });
        json!({ "tweet": { "id_str": id, "full_text": text, "created_at": "Sun Mar 01 10:00:00 +0000 2026", "entities": { "urls": [link] } } })
    };
    let posts = json!([
        post("1", "$10k MRR &amp; up https://t.co/1"),
        post("2", "RT @x: $1M MRR"),
        post("3", "A long story about our pricing…")
    ]);
    let long = json!([{ "noteTweet": { "createdAt": "2026-03-01T10:00:00.000Z", "core": { "text": "A long story about our pricing, in full." } } }]);
    let archive = zip(&[
        ("Your archive.html", "<p>Open me"),
        ("data/account.js", r#"window.YTD.account.part0 = [{"account": {"accountDisplayName": "Ann Lee"}}]"#),
        ("data/note-tweet.js", &format!("window.YTD.note_tweet.part0 = {long}")),
        ("data/tweets.js", &format!("window.YTD.tweets.part0 = {posts}")),
    ]);
    let items: Vec<_> = entries("x.zip", archive).into_iter().map(|entry| entry.item.unwrap()).collect();
    let bodies: Vec<_> = items.iter().map(|item| &item["body"]).collect();
    assert_eq!(bodies, ["$10k MRR & up https://us.test", "A long story about our pricing, in full."]);
    let facts =
        [&items[0]["source_type"], &items[0]["source_ref"], &items[0]["valid_at"], &items[0]["metadata"]["author"]];
    assert_eq!(facts, ["tweet", "https://x.com/i/status/1", "2026-03-01T10:00:00+00:00", "Ann Lee"]);
}

#[test]
fn documents_beside_an_export_are_read_too_zipped_or_not() {
    let members = [
        ("account.js", r#"window.YTD.account.part0 = [{"account": {"username": "ann"}}]"#),
        ("manifest.js", "window.__THAR_CONFIG = {}"),
        ("plan.md", "Our plan."),
        ("README.txt", "What this archive holds."),
        ("slack/channels.json", "[]"),
        ("slack/sales/2026-03-01.json", r#"[{"user": "U1", "text": "Hello.", "ts": "1.0"}]"#),
        ("slack/sales/offer.md", "Our offer."),
        ("slack/users.json", r#"[{"id": "U1", "name": "bo"}]"#),
        ("tweets.js", r#"window.YTD.tweets.part0 = [{"tweet": {"id_str": "1", "full_text": "We launched."}}]"#),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("slack/sales")).unwrap();
    members.iter().for_each(|(name, content)| std::fs::write(folder.path().join(name), content).unwrap());
    let unzipped = read_paths(&[folder.path().into()], &ReadOptions::default()).collect();
    for entries in [entries("all.zip", zip(&members)), unzipped] {
        let mut items: Vec<_> = entries.into_iter().map(|entry| entry.item.unwrap()).collect();
        items.sort_by_key(|item| item["body"].to_string());
        let bodies: Vec<_> = items.iter().map(|item| &item["body"]).collect();
        assert_eq!(bodies, ["Our offer.", "Our plan.", "We launched.", "bo: Hello."]);
        assert_eq!(items[2]["metadata"]["author"], "ann");
    }
}

#[test]
fn any_other_archive_is_read_like_a_folder() {
    let archive = zip(&[("a/b.md", "Words."), ("__MACOSX/a/._b.md", "x"), ("c.png", "x"), ("inner.zip", "x")]);
    let outcomes: Vec<_> =
        entries("all.zip", archive).into_iter().map(|entry| (entry.name, entry.item.is_ok())).collect();
    assert_eq!(outcomes, [("all.zip/a/b.md".into(), true), ("all.zip/inner.zip".into(), false)]);
    check_refused("a.zip", claiming_size(zip(&[("deck.ppt", "x")]), 100 << 20), "format that cannot be read");
}

#[test]
fn items_pass_through_in_any_json_wrapping_and_a_broken_line_fails_alone() {
    let item = json!({ "source_type": "note", "source_ref": "a", "body": "b" });
    for (name, text) in [
        ("a.json", format!("[{item}, {item}]")),
        ("a.json", format!("{{\"items\": [{item}, {item}]}}")),
        ("a.json", format!("{item}\n{item}")),
        ("a.jsonl", format!("[\n{item},\n{item}\n]").replace("\",", "\",\n")),
        ("a.ndjson", format!("{item}\n\n{item}\n")),
    ] {
        assert_eq!(
            entries(name, text).into_iter().map(|entry| entry.item.unwrap()).collect::<Vec<_>>(),
            [item.clone(), item.clone()]
        );
    }
    let lines = entries("a.jsonl", format!("{{oops\n{item}"));
    assert_eq!((lines[0].name.as_str(), lines[0].item.is_err(), lines[1].item.is_ok()), ("a.jsonl#line-1", true, true));
}

#[test]
fn a_type_and_an_account_that_are_given_apply_to_items_too() {
    let mut options = ReadOptions::default();
    (options.source_type, options.account) = (Some(SourceType::Research), Some("Acme".into()));
    let items = json!([{ "source_type": "note", "body": "a" }, { "body": "b", "metadata": { "account": "Globex" } }]);
    let entries = read_bytes("a.json", items.to_string().as_bytes(), &options);
    let items: Vec<_> = entries.into_iter().map(|entry| entry.item.unwrap()).collect();
    let read: Vec<_> = items.iter().map(|item| [&item["source_type"], &item["metadata"]["account"]]).collect();
    assert_eq!(read, [["research", "Acme"], ["research", "Globex"]]);
}

#[test]
fn an_organisations_slack_export_has_names_guests_and_blocks_and_keeps_direct_messages_out() {
    let users = json!([
        { "id": "U1", "team_id": "T1", "name": "Ann" },
        { "id": "U2", "team_id": "T1", "name": "Bo", "is_restricted": true },
    ]);
    let blocks = json!([
        { "type": "section", "text": { "text": "Daily report" }, "fields": [{ "text": "*MRR*\n$52,000" }] },
        { "type": "actions", "elements": [{ "text": { "text": "Open" } }] },
    ]);
    let day = json!([
        { "user": "U1", "text": "Hi", "blocks": blocks },
        { "user": "U2", "text": "Hello" },
        { "user": "U3", "user_team": "T9", "user_profile": { "real_name": "Cy" }, "text": "Hey" },
        { "bot_id": "B1", "username": "Billing", "text": "Daily report", "blocks": blocks },
    ]);
    let members = [
        ("org_users.json", &*users.to_string()),
        ("dms.json", r#"[{"id": "D01"}]"#),
        ("D01/2026-03-02.json", r#"[{"user": "U1", "text": "Private"}]"#),
        ("teams/us/channels.json", "[]"),
        ("teams/us/sales/2026-03-02.json", &day.to_string()),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in members {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let channel = "Ann: Hi\nBo (guest): Hello\nCy (guest): Hey\nBilling: Daily report\nMRR: $52,000";
    let mut options = ReadOptions::default();
    for expected in [&[channel][..], &["Ann: Private", channel]] {
        let zipped = read_bytes("a.zip", &zip(&members), &options);
        assert_eq!(read_paths(&[folder.path().into()], &options).collect::<Vec<_>>(), zipped);
        assert_eq!(Vec::from_iter(zipped.into_iter().map(|entry| entry.item.unwrap()["body"].take())), expected);
        options.direct_messages = true;
    }
}

#[test]
fn an_edited_post_is_its_last_version() {
    let versions = json!({ "editTweetIds": ["1", "2"] });
    let posts = json!([
        { "tweet": { "id_str": "2", "full_text": "50 customers", "edit_info": { "edit": { "editControlInitial": versions } } } },
        { "tweet": { "id_str": "1", "full_text": "500 customers", "edit_info": { "initial": versions } } },
    ]);
    let item = super::check("tweets.js", format!("window.YTD.tweets.part0 = {posts}"), "50 customers");
    assert_eq!(item["source_ref"], "https://x.com/i/status/1");
}

#[test]
fn mailboxes_and_posts_are_streamed_past_the_limit_on_other_members() {
    let padding = " ".repeat(1 << 20);
    let junk = format!("From a\nX-Gmail-Labels: Spam\n\n{padding}\n").repeat(65);
    let archive = zip(&[("All mail.mbox", &format!("{junk}From a\nSubject: Last\n\nWords.\n"))]);
    super::check("takeout.zip", archive, "Subject: Last\n\nWords.");
    let post = r#"[{"tweet": {"id_str": "1", "full_text": "We launched."}}]"#;
    super::check("x.zip", zip(&[("data/tweets.js", &format!("{post}{}", padding.repeat(65)))]), "We launched.");
}

#[test]
fn spam_trash_and_drafts_are_no_sources() {
    let mail = |header: &str, words: &str| format!("From a\n{header}\nSubject: Hi\n\n{words}\n\n");
    let kept = mail("X-Gmail-Labels: Inbox,Spam reports\nX-Spam-Flag: YES", "Kept.");
    let discarded = [
        "X-Gmail-Labels: Spam",
        "X-Gmail-Labels: Opened,Trash,Category Updates",
        "X-Gmail-Labels: =?UTF-8?Q?Entw=C3=BCrfe?=",
        "X-Mozilla-Status: 0009",
        "X-Spam-Flag: YES",
        "X-Unsent: 1",
    ];
    let discarded = discarded.map(|header| mail(header, "Not kept.")).concat();
    super::check("a.mbox", format!("{discarded}{kept}"), "Subject: Hi\n\nKept.");
    super::check("a.zip", zip(&[("Junk.mbox/mbox", &kept), ("Inbox.mbox/mbox", &kept)]), "Subject: Hi\n\nKept.");
    check_refused("a.mbox", discarded, "only spam, trash or drafts");
    check_refused("Deleted Items.mbox", kept, "only spam, trash or drafts");
    check_refused("a.eml", "X-Unsent: 1\nSubject: Hi\n\nWords.", "only spam, trash or drafts");
}

#[test]
fn json_of_too_many_values_is_refused_before_it_fills_the_memory() {
    check_refused("a.json", format!("[{}0]", "0,".repeat(1_600_000)), "values");
}
