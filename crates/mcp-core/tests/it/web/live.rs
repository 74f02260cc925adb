//! What a live update leaves alone, in a real browser.

use mcp_core::testing::Browser;
use serde_json::json;

use super::scratch::Scratch;

fn form(id: u32, choices: &[&str]) -> String {
    let options: String = choices.iter().map(|it| format!("<option>{it}</option>")).collect();
    let radios: String = choices
        .iter()
        .map(|it| format!(r#"<label><input type="radio" name="seat" value="{it}">{it}</label>"#))
        .collect();
    format!(
        r#"<form class="card stack" method="post" action="./"><input type="hidden" name="id" value="{id}">
        <label>Why <textarea name="why"></textarea></label><label>As <select name="as">{options}</select></label>
        {radios}<button>Send</button></form>"#
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn entries_stay_with_their_form_wherever_it_goes() {
    let Some(browser) = Browser::start().await else { return };
    let site = Scratch::open(&browser, &format!("<div>{}</div>", form(1, &["a", "b", "c"]))).await;
    browser.fill("select", "b").await;
    browser.click("input[value=b]").await;
    browser.fill("textarea", "half a thought").await;
    browser.evaluate("document.activeElement.setSelectionRange(2, 4)").await;
    let state =
        "const field = document.activeElement, { id, why, as, seat } = Object.fromEntries(new FormData(field.form));
        return [id, why, as, seat, field.selectionStart, field.selectionEnd, !field.closest('[data-withdrawn]')]";
    let expected = |is_offered: bool| json!(["1", "half a thought", "b", "b", 2, 4, is_offered]);

    for (page, is_offered) in [
        (format!("<div>{}</div><div>{}</div>", form(2, &["a"]), form(1, &["z", "a", "b"])), true),
        (format!("<section><details><summary>Late</summary>{}</details></section>", form(1, &["c"])), true),
        (format!("<div>{}</div>", form(2, &["a"])), false),
        ("<p>Closed</p>".to_owned(), false),
        (form(1, &["a", "b"]), true),
        ("<p>Closed</p>".to_owned(), false),
    ] {
        site.update(&browser, &page).await;
        assert_eq!(browser.evaluate(state).await, expected(is_offered), "{page}");
    }
    browser.see("[data-withdrawn]", "can no longer be sent").await;
    browser.audit("withdrawn-form").await;
    browser.click_on("Discard it").await;
    assert_eq!(browser.evaluate("return document.querySelectorAll('main form').length").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_selected_open_or_scrolled_stays_so() {
    let Some(browser) = Browser::start().await else { return };
    let long = "line\n".repeat(100);
    let row =
        |name: &str| format!(r#"<div><details><summary>{name}</summary><pre class="box">{long}</pre></details></div>"#);
    let site = Scratch::open(&browser, &format!("<p>Waiting for casper</p>{}{}", row("one"), row("two"))).await;
    browser.click_on("one").await;
    let read = "const box = document.querySelector('.box'), text = document.querySelector('main p').firstChild;
        getSelection().setBaseAndExtent(text, 12, text, 18);
        return new Promise((scrolled) => { box.onscroll = () => scrolled(); box.scrollTop = 300 })";
    browser.evaluate(read).await;
    let state = "const open = [...document.querySelectorAll('details[open]')];
        return [String(getSelection()), open.map((it) => [it.firstChild.textContent, it.lastChild.scrollTop])]";

    for above in ["<p>New</p><p>Waiting for casper</p>", "<p>Decided</p>", "<h2>Done</h2>"] {
        site.update(&browser, &format!("{above}{}{}{}", row("zero"), row("two"), row("one"))).await;
        assert_eq!(browser.evaluate(state).await, json!(["casper", [["one", 300]]]), "{above}");
    }
    browser.evaluate("getSelection().removeAllRanges()").await;
    browser.until("!document.querySelector('main p')").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_log_is_followed_from_its_first_output_until_the_reader_scrolls_up() {
    let Some(browser) = Browser::start().await else { return };
    let log = |from: u32, to: u32| {
        let lines: String = (from..to).map(|line| format!("line {line}\n")).collect();
        format!(r#"<pre class="box" id="log" data-follow>{lines}</pre>"#)
    };
    let at_end = "log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2";
    let site = Scratch::open(&browser, "<p>Nothing yet.</p>").await;
    for end in [100, 200] {
        site.update(&browser, &log(0, end)).await;
        assert_eq!(browser.evaluate(&format!("return {at_end}")).await, true);
    }

    browser.evaluate("log.scrollTop = 50").await;
    site.update(&browser, &log(0, 300)).await;
    site.update(&browser, &log(250, 400)).await;
    let shown = "const lines = log.textContent.trim().split('\\n'); return [log.scrollTop, lines[0], lines.at(-1)]";
    assert_eq!(browser.evaluate(shown).await, json!([50, "line 0", "line 299"]));
    browser.evaluate("log.scrollTop = log.scrollHeight").await;
    browser.until(&format!("log.textContent.includes('line 399') && {at_end}")).await;
}
