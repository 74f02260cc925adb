//! Which object of a reply is its answer. `DRAFT` and `FINAL` stand for two objects.

use serde_json::json;

use super::*;

const WRAPPERS: [(&str, &str); 12] = [
    ("<think>", "</think>"),
    ("Well. <Thinking>", "</Thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("<details type=\"reasoning\">", "</details>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("```thinking\n", "\n```\n"),
];

fn answer_in(reply: &str, is_last_word: bool) -> Option<Value> {
    let reply = reply.replace("DRAFT", r#"{"is": "draft"}"#).replace("FINAL", r#"{"is": "final"}"#);
    let question = Question::new("", json!({"required": ["is"]}));
    let question = if is_last_word { question.answer_is_last_word() } else { question };
    let [bare, wrapped] = [reply.clone(), json!({"result": reply}).to_string()].map(|reply| {
        let answer = read::<Value>(&reply, &question).inspect_err(|error| assert!(error.is_retryable()));
        answer.ok().map(|mut answer| answer["is"].take())
    });
    assert_eq!(bare, wrapped, "{reply}");
    bare
}

#[track_caller]
fn check(reply: &str, expected: Option<&str>) {
    for is_last_word in [false, true] {
        assert_eq!(answer_in(reply, is_last_word), expected.map(Value::from), "{reply}");
    }
}

#[test]
fn what_stands_in_reasoning_is_no_answer_whether_or_not_that_is_closed() {
    for (open, close) in WRAPPERS {
        check(&format!("{open}Perhaps DRAFT"), None);
        check(&format!("{open}Perhaps\n```json\nDRAFT\n```"), None);
        check(&format!("{open}Perhaps DRAFT{close}"), None);
        check(&format!("{open}One.{close}\n{open}Perhaps DRAFT"), None);
        check(&format!("DRAFT\n{open}On second thoughts"), None);
        check(&format!("{open}Perhaps DRAFT, or {{\"is\": \"un{close}FINAL"), Some("final"));
    }
}

#[test]
fn reasoning_may_have_been_opened_by_the_prompt() {
    check("Perhaps DRAFT\n</think>", None);
    check("Perhaps DRAFT\n</think>\nFINAL", Some("final"));
}

#[test]
fn a_marker_that_is_only_quoted_opens_and_closes_nothing() {
    check("It strips `<think>` from a Vec<Reason>; see\n[analysis](a.md).\nFINAL", Some("final"));
    check("It adds\n```html\n<div>\n```\nFINAL", Some("final"));
    check(r#"{"is": "final", "why": "It drops </think> and <think>."}"#, Some("final"));
    check(r#"<think>It drops `</think>`, as in {"tag": "</think>"}. DRAFT"#, None);
}

#[test]
fn an_answer_may_be_fenced_or_tagged() {
    for reply in [
        "So:\n```json\nFINAL\n```\n",
        "So: `FINAL`.",
        "<answer>\nFINAL\n</answer>",
        "<|begin_of_box|>FINAL<|end_of_box|><|im_end|>",
        "\x1b[1mFINAL\x1b[0m</s>",
        "<notes>\nDRAFT\n</notes>\nFINAL",
        "DRAFT\nNo, that is wrong.\nFINAL",
    ] {
        check(reply, Some("final"));
    }
}

#[test]
fn a_closing_courtesy_takes_nothing_back() {
    for closing in [
        "Let me know if you need more.",
        "I hope this helps! Please let me know if you’d like me to elaborate on any of these points.",
        "---\n*Is there anything else I can help with?*",
        "If you have follow-up questions, just ask.\n\nThanks!",
        "That's my final answer.",
    ] {
        check(&format!("```json\nFINAL\n```\n{closing}"), Some("final"));
    }
    check("**FINAL**", Some("final"));
}

#[test]
fn a_last_word_has_nothing_after_it_and_no_unknown_tag_around_it() {
    for reply in [
        "DRAFT\nWait, that is wrong.",
        "```json\nDRAFT\n```\nPensándolo bien, no.",
        "DRAFT 不对",
        "DRAFT\nScratch that. Let me know if you need more.",
        "DRAFT\nLet me know if you need more. Actually, no.",
        "DRAFT\nLet me know if you need more, but my vote is no.",
        "DRAFT\nFeel free to ignore the above.",
        "DRAFT\nHappy to help, I need more details.",
        "DRAFT\nLet me look further.",
        "DRAFT\nIf you want my answer, it is info.",
        "DRAFT\nIf you ask me, more information would help.",
        "DRAFT\nThat is my final answer. Not.",
        "DRAFT ❌",
        "DRAFT?",
        "~~DRAFT~~",
        "DRAFT\n[retracted]",
        "DRAFT\n<think>That was wrong.</think>",
        "<musing>\nDRAFT",
        "<musing>\nDRAFT\n</musing>",
    ] {
        assert_eq!((answer_in(reply, true), answer_in(reply, false)), (None, Some("draft".into())), "{reply}");
    }
}
