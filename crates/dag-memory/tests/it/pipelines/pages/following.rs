//! A run's page while the run goes on.

use mcp_core::testing::TestStore;

use super::signed_in;
use crate::pipelines::{FILE, Workshop, id};

const PIPELINE: &str = r#"stages:
  first:
    run: |
      await() { until test -f "$HOME/$1"; do test -d "$HOME" || exit; sleep 0.05; done; }
      await one; seq 500
      await two; seq 501 1000; printf 'Working... '
      await three
  second: { needs: first, run: echo second }
"#;

#[tokio::test]
async fn the_log_is_followed_and_stays_on_the_stage_that_is_being_read() {
    let shop = Workshop::new(TestStore::sqlite());
    let Some((browser, server)) = signed_in(&shop).await else { return };
    shop.write(FILE, PIPELINE);
    browser.open(&format!("{}/runs/{}", server.url(), id(&shop.json(&["run", "job", "--detach"], 0)))).await;
    browser.see("#stage", "Nothing yet.").await;
    for (file, printed) in [("../one", "499 500"), ("../two", "1000 Working...")] {
        shop.write(file, "");
        browser.see("#text", printed).await;
        let at_end = "return text.scrollTop > 0 && text.scrollHeight - text.scrollTop - text.clientHeight < 2";
        assert_eq!(browser.evaluate(at_end).await, true, "{printed}");
    }

    browser.evaluate("text.scrollTop = 100").await;
    shop.write("../three", "");
    browser.see("#status", "Succeeded").await;
    browser.see("#stage-name", "first").await;
    assert_eq!(browser.evaluate("return text.scrollTop").await, 100);
}
