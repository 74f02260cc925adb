//! What becomes a memory, in each kind of file.

use proptest::prelude::*;

use super::*;

const NOTES: &str = "---\ntitle: x\n---\n# Notes\n\nWe deploy\non Fridays.\n\n<!-- hidden -->\n## Gotchas\n\n\
    * Docker must run\n  - also in CI\n*\n* Reset with\n  ```sh\n  make reset\n  ```\n\n### The `db` crate\n\n\
    Before a release:\n\n1. migrate\n2. vacuum\n\n## Other\n\nRun this\n\n```\n# not a heading\n- nor an item\n```\n";

#[test]
fn each_item_or_paragraph_is_a_memory_under_its_heading() {
    let notes = from_markdown(NOTES, Category::Fact).into_iter().map(|note| (note.line, note.request.unwrap()));
    let notes = notes.map(|(line, note)| format!("{line} {} {:?} {}", note.category, note.tags, note.content));
    let expected = [
        "6 fact [\"Notes\"] We deploy\non Fridays.",
        "12 gotcha [\"Gotchas\"] Docker must run\n- also in CI",
        "15 gotcha [\"Gotchas\"] Reset with\n```sh\nmake reset\n```",
        "24 gotcha [\"The db crate\"] Before a release: migrate",
        "25 gotcha [\"The db crate\"] Before a release: vacuum",
        "29 fact [\"Other\"] Run this\n\n```\n# not a heading\n- nor an item\n```",
    ];
    assert_eq!(Vec::from_iter(notes), expected);
}

#[test]
fn pasted_bullets_and_spaces_make_a_list_too() {
    let notes =
        from_markdown("• one\n-\u{a0}two\n", Category::Fact).into_iter().map(|note| note.request.unwrap().content);
    assert_eq!(Vec::from_iter(notes), ["one", "two"]);
}

#[test]
fn text_after_a_comment_on_its_line_is_a_note() {
    let notes = from_markdown("<!-- a --> <!-- b -->\n\n<!-- from\nAda --> CI has no IPv6.\n", Category::Fact);
    assert_eq!(Vec::from_iter(notes.into_iter().map(|note| note.request.unwrap().content)), ["CI has no IPv6."]);
}

#[test]
fn a_heading_that_forbids_is_part_of_its_notes() {
    let notes = from_markdown("## Never do this\n- Force-push\n## Notes\n- Rebase\n", Category::Fact).into_iter();
    assert_eq!(
        Vec::from_iter(notes.map(|note| note.request.unwrap().content)),
        ["Never do this: Force-push", "Rebase"]
    );
}

#[test]
fn a_faulty_line_of_json_fails_alone() {
    let outcomes = |text: &str| {
        Vec::from_iter(from_json(text, Category::Fact).iter().map(|note| (note.line, note.request.is_ok())))
    };
    let lines = "{\"content\": \"a\"}\n\n{oops\n{\"contnet\": \"b\"}\n7 words\n{\"content\": \"c\"}";
    assert_eq!(outcomes(lines), [(1, true), (3, false), (4, false), (5, false), (6, true)]);
    let indented = "[\n {\n  \"content\": \"a\"\n },\n {\n  \"content\": b\n },\n {\"content\": \"c\"}\n]";
    assert_eq!(outcomes(indented), [(2, true), (5, false), (8, true)]);
    assert_eq!(outcomes("{\n  \"content\": \"a\"\n}\n{\n  \"content\": \"b\"\n}\n"), [(1, true), (4, true)]);
}

#[test]
fn the_given_category_fills_in_only_where_a_note_names_none() {
    let markdown = from_markdown("- one\n# Facts\n- two\n", Category::Gotcha);
    let json = from_json(r#"{"content": "one"} {"content": "two", "category": "fact"}"#, Category::Gotcha);
    for notes in [markdown, json] {
        let categories = Vec::from_iter(notes.into_iter().map(|note| note.request.unwrap().category));
        assert_eq!(categories, [Category::Gotcha, Category::Fact]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_mutated_file_gives_notes_within_it(at in 0..NOTES.len() - 9, cut in 0..9_usize, new in "[-*#>`|\\t\\n 1.é:]{0,8}") {
        let text = format!("{}{new}{}", &NOTES[..at], &NOTES[at + cut..]);
        for note in from_markdown(&text, Category::Fact).into_iter().chain(from_json(&text, Category::Fact)) {
            assert!((1..=text.lines().count()).contains(&note.line));
        }
    }
}
