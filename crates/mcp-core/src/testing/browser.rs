//! A real headless Chromium, driven through WebDriver.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use fantoccini::{
    Client, ClientBuilder,
    elements::Element,
    error::CmdError,
    wd::{Capabilities, WebDriverCompatibleCommand},
};
use hyper_util::client::legacy::connect::HttpConnector;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::{HttpServer, PATIENCE, missing};
use crate::system::{
    child::{Program, Running},
    platform,
};

/// What WebDriver calls the key of an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// A browser of our own, which ends with this value. Each action waits until its element is there.
pub struct Browser {
    client: Client,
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
        let capabilities = Capabilities::from_iter([
            ("goog:chromeOptions".to_owned(), chromium_options()),
            ("goog:loggingPrefs".to_owned(), json!({ "browser": "SEVERE" })),
        ]);
        let (mut builder, address) = (ClientBuilder::new(HttpConnector::new()), format!("http://127.0.0.1:{port}"));
        let client = builder.capabilities(capabilities).connect(&address).await.expect("Chromium starts");
        let browser = Self { client, _driver: driver, _profile: profile };
        browser.look(Look::DESKTOP).await;
        Some(browser)
    }

    /// Opens the one-time link that `server` printed.
    pub async fn sign_in(&self, server: &mut HttpServer) {
        self.open(&server.sign_in_link()).await;
    }

    /// Goes to `url`.
    pub async fn open(&self, url: &str) {
        self.client.goto(url).await.unwrap_or_else(|fault| panic!("{url} does not open: {fault}"));
    }

    /// Clicks the first element that `css` selects.
    pub async fn click(&self, css: &str) {
        self.press(css, "").await;
    }

    /// Clicks the first visible link, button, label or summary whose text holds `text`.
    pub async fn click_on(&self, text: &str) {
        self.press("a, button, label, summary", text).await;
    }

    /// Says yes in the confirmation dialog.
    pub async fn confirm(&self) {
        self.click("#confirmation-yes").await;
    }

    /// Types into the field that `css` selects. For a file field, `text` is a path.
    pub async fn fill(&self, css: &str, text: &str) {
        self.retry(&format!("typing into {css}"), async || self.find(css, "").await?.send_keys(text).await).await;
    }

    /// Waits until the text of an element that `css` selects holds `text`.
    pub async fn see(&self, css: &str, text: &str) {
        self.retry(&format!("{text:?} in {css}"), async || self.find(css, text).await).await;
    }

    /// Waits until the JavaScript `expression` is true in the page.
    pub async fn until(&self, expression: &str) {
        let script = format!("return Boolean({expression})");
        let attempt = async || match self.client.execute(&script, Vec::new()).await? {
            Value::Bool(true) => Ok(()),
            _ => Err(CmdError::WaitTimeout),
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
        self.client.execute(script, Vec::new()).await.unwrap_or_else(|fault| panic!("the script failed: {fault}"))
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
        let log = Extension { path: "se/log", body: json!({ "type": "browser" }) };
        let log = self.client.issue_cmd(log).await.expect("the browser's log");
        let complaints: Vec<_> =
            log.as_array().into_iter().flatten().filter(|line| line["source"] != "network").collect();
        assert!(complaints.is_empty(), "the browser complained on or before {name}: {complaints:#?}");
    }

    async fn press(&self, css: &str, text: &str) {
        self.retry(&format!("a click on {css} {text:?}"), async || self.find(css, text).await?.click().await).await;
    }

    async fn find(&self, css: &str, text: &str) -> Result<Element, CmdError> {
        let script = "const [css, text] = arguments;
            if (document.readyState !== 'complete') return null;
            return [...document.querySelectorAll(css)]
                .find((it) => it.checkVisibility() && it.textContent.replace(/\\s+/g, ' ').includes(text))";
        let found = self.client.execute(script, vec![css.into(), text.into()]).await?;
        let id = found[ELEMENT].as_str().ok_or(CmdError::WaitTimeout)?;
        Ok(Element::from_element_id(self.client.clone(), id.to_owned().into()))
    }

    async fn retry<T>(&self, waiting_for: &str, attempt: impl AsyncFn() -> Result<T, CmdError>) -> T {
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
        let command = Extension { path: "goog/cdp/execute", body: json!({ "cmd": method, "params": params }) };
        self.client.issue_cmd(command).await.expect("Chromium's DevTools answer")
    }
}

/// A command that chromedriver has beyond the WebDriver standard.
#[derive(Debug)]
struct Extension {
    path: &'static str,
    body: Value,
}

impl WebDriverCompatibleCommand for Extension {
    fn endpoint(&self, driver: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        driver.join(&format!("session/{}/{}", session.unwrap_or_default(), self.path))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.body.to_string()))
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
