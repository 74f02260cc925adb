//! Files of every format give the text, date and people that they hold, or a cause.

mod decks;
mod documents;
mod exports;
mod mail;
mod mutation;
mod pdf;
#[cfg(feature = "cli")]
mod places;
mod tables;
mod workbooks;

use std::io::{Cursor, Write};

use decision_brain::files::{Cause, Entry, ReadOptions, read_bytes, read_paths};
use serde_json::{Value, json};

fn entries(name: &str, bytes: impl AsRef<[u8]>) -> Vec<Entry> {
    read_bytes(name, bytes.as_ref(), &ReadOptions::default())
}

#[track_caller]
fn only(name: &str, bytes: impl AsRef<[u8]>) -> Result<Value, Cause> {
    let mut entries = entries(name, bytes);
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0).item
}

/// The file is one source with this text, which is returned.
#[track_caller]
fn check(name: &str, bytes: impl AsRef<[u8]>, text: &str) -> Value {
    let item = only(name, bytes).unwrap();
    assert_eq!(item["body"].as_str().unwrap(), text);
    item
}

#[track_caller]
fn check_refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let cause = only(name, bytes).unwrap_err();
    assert!(cause.to_string().contains(words), "{name} {cause}");
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    for (name, content) in members {
        archive.start_file(*name, options).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An archive whose directory says that its last member unpacks to `size` bytes.
fn claiming_size(mut archive: Vec<u8>, size: u32) -> Vec<u8> {
    let record = archive.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    archive[record + 24..record + 28].copy_from_slice(&size.to_le_bytes());
    archive
}

#[test]
fn line_ends_byte_order_marks_and_utf_16_change_nothing() {
    for (name, clean) in [
        ("note.md", "---\ndate: 2026-03-01\nauthor: Zoë\n---\nRunway: 14 months\n"),
        ("note.txt", "Zoë says\nthat runway is 14 months.\n"),
        ("page.html", "<p>Zoë\nsays</p><pre>a\nb</pre>"),
        ("table.csv", "Metric,2026-03\nCafé revenue,\"1,200\"\n"),
        ("call.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Zoë>Too dear.\n"),
        ("mail.eml", "From: zoe@example.com\nContent-Type: text/plain; charset=utf-8\n\nZoë\n> old\n"),
        ("box.mbox", "From zoe Sun Mar  1 10:00:00 2026\nSubject: Hi\n\nZoë\n"),
        ("items.jsonl", "{\"body\": \"Zoë\"}\n{\"body\": \"b\"}\n"),
    ] {
        let expected = entries(name, clean);
        assert!(expected.iter().all(|entry| entry.item.is_ok()), "{expected:?}");
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let little: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let [windows, old_mac] = ["\r\n", "\r"].map(|end| clean.replace('\n', end).into_bytes());
        for bytes in [windows, old_mac, marked.into_bytes(), little, big] {
            assert_eq!(entries(name, bytes), expected, "{name}");
        }
    }
}

#[test]
fn a_terminals_colour_codes_are_dropped() {
    let coloured = "\x1b]0;title\x07MRR is \x1b[1;32m$48k\x1b(B\x1b[m.";
    check("session.txt", coloured, "MRR is $48k.");
    check("call.srt", format!("00:00:01,000 --> 00:00:02,000\n{coloured}"), "MRR is $48k.");
    check("mail.eml", format!("Subject: Hi\n\n{coloured}"), "Subject: Hi\n\nMRR is $48k.");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let locked: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes, words) in [
        ("latin.txt", b"ok\ncaf\xe9".to_vec(), "line 2 is not in the encoding UTF-8"),
        ("unmarked.txt", b"a\0b\0".to_vec(), "NUL bytes"),
        ("nothing.csv", Vec::new(), "is empty"),
        ("blank.md", b" \n".to_vec(), "is empty"),
        ("slides.ppt", b"PK".to_vec(), "format that cannot be read"),
        ("cut.docx", b"PK\x03\x04".to_vec(), "is damaged"),
        ("locked.xlsx", [b"\xd0\xcf\x11\xe0", &locked[..]].concat(), "locked with a password"),
        ("prose.srt", b"Just words.".to_vec(), "no timed captions"),
        ("prose.mbox", b"Just words.".to_vec(), "does not start with"),
        ("package.json", br#"{"name": "x"}"#.to_vec(), "holds no items"),
        ("cut.json", br#"[{"body": "#.to_vec(), "bad JSON"),
        ("long.txt", b"word ".repeat(500_000), "its text is over the limit of 2 MiB"),
        ("huge.txt", vec![b'a'; 9 << 20], "the file is over the limit of 8 MiB"),
    ] {
        check_refused(name, bytes, words);
    }
}

#[test]
fn a_zip_bomb_is_refused_without_being_unpacked() {
    for (name, member) in [
        ("a.docx", "word/document.xml"),
        ("a.xlsx", "xl/workbook.xml"),
        ("a.ods", "content.xml"),
        ("a.pptx", "ppt/presentation.xml"),
        ("a.zip", "note.md"),
    ] {
        let archive = zip(&[(member, &" ".repeat(100_000))]);
        check_refused(name, claiming_size(archive.clone(), 4_000_000_000), "its unpacked size is over the limit");
        check_refused(name, claiming_size(archive, 100), "is damaged");
    }
}

#[test]
fn markdown_stays_as_written_and_its_front_matter_is_read() {
    let text = "---\ntitle: Call: Acme\nDate: March 3rd, 2026\ntype: call\naccount: \"Acme, Inc.\"\n\
                attendees:\n  - Ann Lee\n  - Bo (Acme)\n---\n\n# Notes  \n\n\n*as is*\n";
    let item = check("a.md", text, text);
    assert_eq!([&item["source_type"], &item["valid_at"]], ["call", "2026-03-03"]);
    assert_eq!(item["metadata"], json!({ "account": "Acme, Inc.", "participants": ["Ann Lee", "Bo (Acme)"] }));

    let item =
        only("a.md", "+++\ndate = 2026-03-01T23:30:00-05:00\nparticipants = 'Ann (CEO, Acme), Bo'\n+++\nHi").unwrap();
    assert_eq!(item["valid_at"], "2026-03-01T23:30:00-05:00");
    assert_eq!(item["metadata"]["participants"], json!(["Ann (CEO, Acme)", "Bo"]));
}

#[test]
fn a_date_in_front_matter_that_could_be_two_days_is_not_guessed() {
    let text = "---\ndate: 03/04/2026\n---\nHi";
    check_refused("a.md", text, "ambiguous date in row 2: 03/04/2026");
    let mut options = ReadOptions::default();
    options.date_order = Some(decision_brain::files::DateOrder::DayFirst);
    assert_eq!(read_bytes("a.md", text.as_bytes(), &options).remove(0).item.unwrap()["valid_at"], "2026-04-03");
}

#[test]
fn a_files_name_gives_its_date_and_its_folder_its_type() {
    for (name, source_type, date) in [
        ("Calls/2026/2026_03_01 acme.txt", "call", json!("2026-03-01")),
        ("research/GMT20260301-150000.md", "research", json!("2026-03-01")),
        ("research/ours/1 Sept 2026.md", "note", json!("2026-09-01")),
        ("update 04.03.2026.md", "note", json!("2026-03-04")),
        ("update 3-14-2026.md", "note", json!("2026-03-14")),
        ("update 03-04-2026.md", "note", Value::Null),
        ("invoice-120260301.md", "note", Value::Null),
        ("Update 1f3a20260412b80c9a77d5e41c0b66ad.md", "note", Value::Null),
        ("20260412-aaaa-4bbb-8ccc-0123456789ab.md", "note", Value::Null),
        ("2026-03-01 update c20260412e.md", "note", json!("2026-03-01")),
        ("takeout-20260301T101500Z.md", "note", json!("2026-03-01")),
    ] {
        let item = only(name, "Words.").unwrap();
        assert_eq!((&item["source_type"], &item["valid_at"]), (&json!(source_type), &date), "{name}");
    }
}

#[test]
fn a_file_has_one_source_ref_however_it_is_reached() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in ["sub/b.MD", "a.md", ".hidden.md", "~$lock.docx", "logo.png", "node_modules/x/readme.md"] {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), "Words.").unwrap();
    }
    let read = |paths: &[_]| read_paths(paths, &ReadOptions::default()).collect::<Vec<_>>();
    let whole = read(&[root.to_owned()]);
    assert!(whole.len() == 2 && whole.iter().all(|entry| entry.item.is_ok()), "{whole:?}");
    assert_eq!(read(&[root.join("sub/../a.md"), root.join("sub"), root.join("a.md")]), whole);
    let named = read(&[root.join("logo.png"), root.join("gone.md")]);
    assert!(matches!((&named[0].item, &named[1].item), (Err(Cause::UnknownFormat), Err(Cause::Inaccessible(_)))));
}
