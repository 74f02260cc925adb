//! Mails and mailboxes.

use decision_brain::files::Cause;
use serde_json::json;

use super::{check, check_refused, entries};

const HEADERS: &str =
    "From: \"Lee, Ann\" <ann@acme.test>\nTo: bo@us.test\nSubject: Re: Price\nDate: Sun, 1 Mar 2026 23:30:00 -0500\n";
const HEAD: &str = "From: Ann Lee <ann@acme.test>\nTo: bo@us.test\nSubject: Re: Price\nDate: 2026-03-01\n\n";

#[test]
fn a_mail_gives_its_author_participants_and_local_date() {
    let item = check("a.eml", format!("{HEADERS}\nToo dear."), &format!("{HEAD}Too dear."));
    assert_eq!([&item["source_type"], &item["valid_at"]], ["email", "2026-03-01T23:30:00-05:00"]);
    assert_eq!(item["metadata"]["author"], "Ann Lee <ann@acme.test>");
    assert_eq!(item["metadata"]["participants"], json!(["Ann Lee <ann@acme.test>", "bo@us.test"]));
    for date in ["2026-03-01", "1 March 2026"] {
        check("a.eml", format!("Subject: Hi\nDate: {date}\n\nWords."), "Subject: Hi\nDate: 2026-03-01\n\nWords.");
    }
}

#[test]
fn a_reply_loses_what_it_quotes() {
    for (kind, body) in [
        ("plain", "Too dear.\n\nOn Feb 1, 2026, at 4:19 PM, Bo wrote:\n\n> It is $5.\n>> Older"),
        ("plain", "Too dear.\n\nOn Sun, Feb 1, 2026 at 4:19 PM Bo <\nbo@us.test> wrote:\n> It is $5."),
        ("plain", "Am 01.02.2026 um 16:19 schrieb Bo <bo@us.test>:\n> It is $5.\nToo dear."),
        ("plain", "Too dear.\n\n-----Original Message-----\nFrom: Bo\n\nIt is $5."),
        ("plain", "Too dear.\n\n________\nFrom: Bo\nSent: Sunday\nTo: Ann\nSubject: Price\n\nIt is $5."),
        ("plain", "Too dear.\n\nOn Feb 1, 2026 at 4:19 PM, Bo wrote:\n  It is $5."),
        ("plain", "Too dear.\n\nOn Feb 1, 2026, Bo wrote:\n\n>18 months is our runway."),
        ("plain", "Too dear.\n> We have\n>50 customers."),
        ("plain; format=flowed", "Too \ndear.\n> It is \n> $5."),
        ("html", "Too dear.<div>On Feb 1, 2026, Bo wrote:<br><blockquote><p>It is<p>$5.</blockquote></div>"),
        (
            "html",
            "<p>Too dear.</p><hr><div><b>From:</b> Bo<br><b>Sent:</b> Sunday<br><b>Subject:</b> Price</div>It is $5.",
        ),
    ] {
        check("a.eml", format!("{HEADERS}Content-Type: text/{kind}\n\n{body}"), &format!("{HEAD}Too dear."));
    }
    let own = "From: our side, yes.\n>50% of trials convert.\nAs the auditor wrote:\nall is well.";
    check("a.eml", format!("{HEADERS}\n{own}"), &format!("{HEAD}{own}"));
}

#[test]
fn a_declared_charset_is_obeyed_and_a_false_one_refused() {
    let mail = |charset: &str, body: &[u8]| {
        [format!("{HEADERS}Content-Type: text/plain; charset={charset}\n\n").as_bytes(), body].concat()
    };
    check("a.eml", mail("windows-1252", b"Caf\xe9: 5 \x80"), &format!("{HEAD}Café: 5 €"));
    check("a.eml", mail("shift_jis", b"\x94\x84\x8f\xe3"), &format!("{HEAD}売上"));
    check_refused("a.eml", mail("utf-8", b"Caf\xe9"), "not in the character encoding that it declares");
    check("a.eml", b"From: Zo\xeb <zoe@acme.test>\n\nHi", "From: zoe@acme.test\n\nHi");
}

#[test]
fn a_forwarded_mail_is_its_own_authors_source() {
    let original = "From: Cy <cy@beta.test>\nDate: Mon, Feb 2, 2026 at 6:26 PM\nSubject: No\nTo: Ann <ann@acme.test>\n\nWe have no budget.";
    let quoted = format!("> {}", original.replace('\n', "\n> "));
    for (subject, body) in [
        ("Look", format!("---------- Forwarded message ---------\n{original}")),
        ("Look", format!("Begin forwarded message:\n\n{quoted}")),
        ("FW: No", format!("______\n{original}")),
    ] {
        let items = entries("a.eml", format!("From: ann@acme.test\nSubject: {subject}\n\nSee this.\n\n{body}"));
        let [own, forwarded] = [0, 1].map(|index| items[index].item.clone().unwrap());
        assert!(own["body"].as_str().unwrap().ends_with("\n\nSee this."), "{own}");
        assert!(forwarded["body"].as_str().unwrap().ends_with("\n\nWe have no budget."), "{forwarded}");
        assert_eq!([&forwarded["valid_at"], &forwarded["metadata"]["author"]], ["2026-02-02", "Cy <cy@beta.test>"]);
    }
}

#[test]
fn attachments_are_read_and_one_that_cannot_be_fails_alone() {
    let attached = |name: &str, content: &str| {
        format!(
            "--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename={name}\n\n{content}\n"
        )
    };
    let parts = [attached("kpi.csv", "Burn,5"), attached("logo.png", "x"), attached("deck.pdf", "x")].concat();
    let items = entries(
        "a.eml",
        format!(
            "{HEADERS}Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\nHere.\n{parts}--b--"
        ),
    );
    assert_eq!(items[0].item.as_ref().unwrap()["body"], format!("{HEAD}Here.\n\nAttached is kpi.csv.\n\nBurn: 5"));
    assert!(
        matches!(&items[1..], [failed] if failed.name == "a.eml#deck.pdf" && matches!(failed.item, Err(Cause::Damaged(_))))
    );
}

#[test]
fn the_html_is_read_when_only_it_shows_what_was_struck() {
    let body = "--b\nContent-Type: text/plain\n\n$5 $6\n--b\nContent-Type: text/html\n\n<s>$5</s> $6\n--b--";
    check(
        "a.eml",
        format!("{HEADERS}Content-Type: multipart/alternative; boundary=b\n\n{body}"),
        &format!("{HEAD}~~$5~~ $6"),
    );
}

#[test]
fn a_message_keeps_its_name_when_its_mailbox_changes() {
    let first = "From ann Sun Mar  1 10:00:00 2026\nMessage-ID: <1@acme.test>\n\nOne\n>From here\n\n";
    let second = "From bo Mon Mar  2 10:00:00 2026\n\nTwo\n";
    let both = entries("a.mbox", format!("{first}{second}"));
    assert_eq!(both[0].name, "a.mbox#1@acme.test");
    assert_eq!(both[0].item.as_ref().unwrap()["body"], "Date: 2026-03-01\n\nOne\nFrom here");
    assert_eq!(entries("a.mbox", second), both[1..]);
}
