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
    check_refused("a.zip", claiming_size(zip(&[("deck.pptx", "x")]), 100 << 20), "format that cannot be read");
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
