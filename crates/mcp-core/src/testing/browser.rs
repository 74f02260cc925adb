//! A real headless Chromium, driven through WebDriver.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{HttpServer, PATIENCE, missing};
use crate::{
    child::{Program, Running},
    platform,
};

/// What WebDriver calls the key of an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// A browser of our own, which ends with this value. Each action waits until its element is there.
pub struct Browser {
    http: reqwest::Client,
    session: String,
    _driver: Running,
    _profile: TempDir,
}

/// The size of the window and the colour scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    /// 390 pixels wide, rather than 1280.
    pub phone: bool,
    /// The dark scheme.
    pub dark: bool,
}

impl Look {
    /// A light desktop, as the browser starts.
    pub const DESKTOP: Self = Self { phone: false, dark: false };
    /// Every combination.
    pub const ALL: [Self; 4] = [
        Self::DESKTOP,
        Self { phone: false, dark: true },
        Self { phone: true, dark: false },
        Self { phone: true, dark: true },
    ];

    /// Such as `phone-dark`.
    pub fn name(self) -> String {
        format!("{}-{}", if self.phone { "phone" } else { "desktop" }, if self.dark { "dark" } else { "light" })
    }
}

impl Browser {
    /// Starts one. Without `chromedriver` on `PATH` it says so and gives `None`; where `CI` is set it panics instead.
    pub async fn start() -> Option<Self> {
        let profile = TempDir::new().expect("a temporary folder");
        let program = Program::new("chromedriver").arg("--port=0").env("TMPDIR", profile.path());
        let Ok(mut driver) = program.start() else { return missing("IN A BROWSER", "chromedriver is not on PATH") };
        let mut said = String::new();
        let port = loop {
            let chunk = driver.next().await.ok().flatten().unwrap_or_else(|| panic!("chromedriver ended: {said}"));
            said += &String::from_utf8_lossy(&chunk.bytes);
            if let Some((port, _)) = said.split_once("successfully on port ").and_then(|(_, rest)| rest.split_once('.'))
            {
                break port.to_owned();
            }
        };
        let session = format!("http://127.0.0.1:{port}/session");
        let mut browser = Self { http: super::http_client(), session, _driver: driver, _profile: profile };
        let options = json!({ "goog:chromeOptions": chromium_options(), "goog:loggingPrefs": { "browser": "SEVERE" } });
        let started = browser.command("", json!({ "capabilities": { "alwaysMatch": options } })).await;
        browser.session += &format!("/{}", started["sessionId"].as_str().expect("a session"));
        browser.look(Look::DESKTOP).await;
        Some(browser)
    }

    /// Opens the one-time link that `server` printed.
    pub async fn sign_in(&self, server: &mut HttpServer) {
        self.open(&server.sign_in_link()).await;
    }

    /// Goes to `url`.
    pub async fn open(&self, url: &str) {
        self.command("/url", json!({ "url": url })).await;
    }

    /// Clicks the first element that `css` selects.
    pub async fn click(&self, css: &str) {
        self.act(css, "", "click", json!({})).await;
    }

    /// Clicks the first visible link, button, label or summary whose text holds `text`.
    pub async fn click_on(&self, text: &str) {
        self.act("a, button, label, summary", text, "click", json!({})).await;
    }

    /// Says yes in the confirmation dialog.
    pub async fn confirm(&self) {
        self.click("#confirmation-yes").await;
    }

    /// Types into the field that `css` selects. For a file field, `text` is a path.
    pub async fn fill(&self, css: &str, text: &str) {
        self.act(css, "", "value", json!({ "text": text })).await;
    }

    /// Waits until the text of an element that `css` selects holds `text`.
    pub async fn see(&self, css: &str, text: &str) {
        self.retry(&format!("{text:?} in {css}"), async || self.find(css, text).await).await;
    }

    /// Waits until the JavaScript `expression` is true in the page.
    pub async fn until(&self, expression: &str) {
        let script = json!({ "script": format!("return Boolean({expression})"), "args": [] });
        let attempt = async || match self.try_command("/execute/sync", script.clone()).await? {
            Value::Bool(true) => Ok(()),
            other => Err(other),
        };
        self.retry(expression, attempt).await;
    }

    /// Lets the next form reach the server, but loses its reply, as a failing network would.
    pub async fn lose_next_reply(&self) {
        let script = "const send = window.fetch;
            window.fetch = async (address, options) => {
                const reply = await send(address, options);
                if (options?.method !== 'POST') return reply;
                window.fetch = send;
                throw new TypeError('lost');
            }";
        self.evaluate(script).await;
    }

    /// Runs the body of a function in the page, and gives what it returns.
    pub async fn evaluate(&self, script: &str) -> Value {
        self.command("/execute/sync", json!({ "script": script, "args": [] })).await
    }

    /// Changes the window's size and the colour scheme.
    pub async fn look(&self, look: Look) {
        let (width, height) = if look.phone { (390, 844) } else { (1280, 800) };
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", metrics).await;
        let scheme = json!({ "name": "prefers-color-scheme", "value": if look.dark { "dark" } else { "light" } });
        self.devtools("Emulation.setEmulatedMedia", json!({ "features": [scheme] })).await;
    }

    /// Saves the page, down to `max_height` pixels, as a PNG file.
    pub async fn screenshot(&self, path: &Path, max_height: u32) {
        // Otherwise the header, which stays in view, would lie across the middle of the picture.
        self.evaluate("scrollTo({ top: 0, behavior: 'instant' })").await;
        let page = "document.documentElement";
        let size = format!("width: {page}.scrollWidth, height: Math.min({page}.scrollHeight, {max_height})");
        let clip = self.evaluate(&format!("return {{ x: 0, y: 0, scale: 1, {size} }}")).await;
        let shot =
            self.devtools("Page.captureScreenshot", json!({ "clip": clip, "captureBeyondViewport": true })).await;
        let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap_or_default()).expect("a picture");
        std::fs::write(path, png).expect("the screenshot is saved");
    }

    /// Asserts of the open page, in every look, that it does not scroll sideways, that axe-core finds nothing serious,
    /// and that neither the script nor the content security policy complained. Where `SCREENSHOTS` names a folder, it
    /// saves `NAME-LOOK.png` there.
    pub async fn audit(&self, name: &str) {
        let axe = axe_source();
        if let Some(axe) = &axe {
            self.evaluate(axe).await;
        }
        for look in Look::ALL {
            self.look(look).await;
            let name = format!("{name}-{}", look.name());
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                std::fs::create_dir_all(&folder).expect("the folder for screenshots");
                self.screenshot(&Path::new(&folder).join(format!("{name}.png")), 2400).await;
            }
            let overflow = "const page = document.documentElement; return page.scrollWidth - page.clientWidth";
            assert_eq!(self.evaluate(overflow).await, 0, "{name} scrolls sideways");
            if axe.is_some() {
                assert_eq!(self.evaluate(SERIOUS_VIOLATIONS).await, json!([]), "axe-core on {name}");
            }
        }
        self.look(Look::DESKTOP).await;
        let log = self.command("/se/log", json!({ "type": "browser" })).await;
        let complaints: Vec<_> =
            log.as_array().into_iter().flatten().filter(|line| line["source"] != "network").collect();
        assert!(complaints.is_empty(), "the browser complained on or before {name}: {complaints:#?}");
    }

    async fn act(&self, css: &str, text: &str, action: &str, body: Value) {
        let attempt = async || {
            let element = self.find(css, text).await?;
            self.try_command(&format!("/element/{element}/{action}"), body.clone()).await
        };
        self.retry(&format!("{action} on {css} {text:?}"), attempt).await;
    }

    async fn find(&self, css: &str, text: &str) -> Result<String, Value> {
        let script = "const [css, text] = arguments;
            if (document.readyState !== 'complete') return null;
            return [...document.querySelectorAll(css)]
                .find((it) => it.checkVisibility() && it.textContent.replace(/\\s+/g, ' ').includes(text))";
        let found = self.try_command("/execute/sync", json!({ "script": script, "args": [css, text] })).await?;
        found[ELEMENT].as_str().map(str::to_owned).ok_or_else(|| "no such element".into())
    }

    async fn retry<T>(&self, waiting_for: &str, attempt: impl AsyncFn() -> Result<T, Value>) -> T {
        let deadline = Instant::now() + PATIENCE / 2;
        loop {
            match attempt().await {
                Ok(done) => return done,
                Err(_) if Instant::now() < deadline => tokio::time::sleep(Duration::from_millis(50)).await,
                Err(fault) => {
                    let page =
                        self.evaluate("return location.href + '\\n' + document.body.innerText.slice(0, 3000)").await;
                    panic!("gave up waiting for {waiting_for}: {fault}\n{}", page.as_str().unwrap_or_default());
                }
            }
        }
    }

    async fn devtools(&self, method: &str, params: Value) -> Value {
        self.command("/goog/cdp/execute", json!({ "cmd": method, "params": params })).await
    }

    async fn command(&self, path: &str, body: Value) -> Value {
        self.try_command(path, body).await.unwrap_or_else(|fault| panic!("the browser refused {path}: {fault}"))
    }

    async fn try_command(&self, path: &str, body: Value) -> Result<Value, Value> {
        let response = self.http.post(format!("{}{path}", self.session)).json(&body).send().await;
        let response = response.expect("chromedriver answers");
        let is_success = response.status().is_success();
        let mut value = response.json::<Value>().await.expect("chromedriver answers in JSON")["value"].take();
        if is_success { Ok(value) } else { Err(value["message"].take()) }
    }
}

const SERIOUS_VIOLATIONS: &str =
    "return axe.run({ preload: false, resultTypes: ['violations'] }).then(({ violations }) => violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`))";

fn chromium_options() -> Value {
    let mut flags = vec![
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--hide-scrollbars",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        // Whatever a page or the browser itself tries, only loopback can be reached.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ];
    // Chromium's sandbox does not work for root.
    flags.extend(platform::is_root().then_some("--no-sandbox"));
    match Program::new("chromium").locate() {
        Some(binary) => json!({ "args": flags, "binary": binary }),
        None => json!({ "args": flags }),
    }
}

/// axe-core, from the file that `AXE_CORE` names.
fn axe_source() -> Option<String> {
    match std::env::var_os("AXE_CORE").map(PathBuf::from) {
        Some(path) => Some(std::fs::read_to_string(path).expect("AXE_CORE names axe.min.js")),
        None => missing("FOR ACCESSIBILITY", "AXE_CORE does not name axe.min.js"),
    }
}
