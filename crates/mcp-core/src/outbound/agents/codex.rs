//! Starts Codex.

pub(super) mod events;

use toml::{Table, Value};

use super::{
    Launch, Refusal, Request, Server,
    command::{
        Command, Flag, GivenFlag,
        Takes::{Nothing, One},
        Treatment::{Inspect, Keep, Replace, Unsafe},
    },
    launch::read_settings,
};

pub(super) const FLAGS: &[Flag] = &[
    (&["-"], Nothing, Replace),
    (&["--json", "--experimental-json"], Nothing, Replace),
    (&["--skip-git-repo-check"], Nothing, Replace),
    (&["--cd", "-C"], One, Keep),
    (&["--color"], One, Keep),
    (&["--disable"], One, Keep),
    (&["--ephemeral"], Nothing, Keep),
    (&["--local-provider"], One, Keep),
    (&["--model", "-m"], One, Keep),
    (&["--oss"], Nothing, Keep),
    (&["--output-last-message", "-o"], One, Keep),
    (&["--output-schema"], One, Keep),
    (&["--config", "-c"], One, Inspect),
    (&["--ignore-rules"], Nothing, Inspect),
    (&["--ignore-user-config"], Nothing, Inspect),
    (&["--sandbox", "-s"], One, Inspect),
    (&["--dangerously-bypass-approvals-and-sandbox", "--yolo"], Nothing, Unsafe),
    (&["--full-auto"], Nothing, Unsafe),
    (&["--profile", "-p"], One, Unsafe),
    (&["resume"], Nothing, Unsafe),
    (&["review"], Nothing, Unsafe),
];

const SANDBOXES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];
/// Turned off for a confined agent: the sandbox does not restrict MCP servers or apps, and its shell can read the whole
/// disk.
const FEATURES: [&str; 11] = [
    "shell_tool",
    "unified_exec",
    "js_repl",
    "apps",
    "plugins",
    "hooks",
    "multi_agent",
    "browser_use",
    "computer_use",
    "view_image",
    "image_generation",
];
const CONFINEMENT: [&str; 3] = ["approval_policy=\"never\"", "web_search=\"disabled\"", "project_doc_max_bytes=0"];
/// Codex hands a server only a few variables unless it is told of more, and a store can need any of these.
const SERVER_VARIABLES: [&str; 4] = ["PG", "XDG_", "HF_", "SSL_CERT_"];

pub(super) fn check(request: &Request, command: &Command) -> Result<(), Refusal> {
    if let Some(flag) = command.flags.iter().find(|flag| !flag.name.starts_with('-')) {
        let message = format!("`codex {}` does not take its prompt as `codex exec` does.", flag.name);
        return Err(Refusal::new("command", message, "Take that word out of `command`."));
    }
    match sandbox(request, command) {
        Some(mode) if !SANDBOXES.contains(&mode) => {
            let advice = format!("Use one of: {}.", SANDBOXES.join(", "));
            return Err(Refusal::new("permission_mode", format!("Codex has no sandbox `{mode}`."), advice));
        }
        Some(mode) if request.is_confined() && mode != "read-only" => return Err(Refusal::of_mode(mode, "read-only")),
        _ => {}
    }
    let widens = |key: &&str| request.is_confined() && !chooses_model(key);
    let keys = command.values("--config").into_iter().flatten().filter(|setting| !only_narrows(setting));
    match keys.filter_map(|setting| setting.split('=').next()).map(str::trim).find(widens) {
        Some(key) => {
            let message = format!("With `-c {key}`, Codex could do more than it is allowed here.");
            Err(Refusal::new("command", message, "Take it out of `command`. Settings of the model may stay."))
        }
        None => Ok(()),
    }
}

pub(super) fn launch(request: &Request, command: &Command, prompt: String) -> Result<Launch, Refusal> {
    let file = request.settings_folder("CODEX_HOME", ".codex").map(|folder| folder.join("config.toml"));
    let file = file.filter(|_| command.values("--ignore-user-config").is_none());
    let mut users: Table =
        read_settings(file.as_deref(), |text| toml::from_str(text).map_err(|fault| fault.message().to_owned()))?;
    let mut launch = Launch::new(&command.program, prompt);
    // A flag that is not known here may be one that only `codex` itself takes.
    let leads = |flag: &GivenFlag| flag.treatment == Unsafe && !flag.follows_subcommand;
    launch.add(command.flags_with(&[], leads));
    launch.add(["exec", "--json", "--skip-git-repo-check"]);
    let usual_sandbox =
        if request.is_confined() { Some("read-only") } else { request.declared.map(|_| "workspace-write") };
    let ours = [
        ("--sandbox", sandbox(request, command).or(usual_sandbox).map(str::to_owned)),
        ("--model", request.model.map(str::to_owned)),
    ];
    launch.add(command.flags_with(&ours, |flag| flag.treatment == Keep || !(request.is_confined() || leads(flag))));

    let mut settings = Vec::new();
    if request.is_confined() {
        // Without the user's file no folder is trusted, so the folder's settings are not read either.
        launch.add(["--ignore-user-config", "--ignore-rules"]);
        settings = model_settings(std::mem::take(&mut users), &mut launch.env);
        settings.extend(command.values("--config").into_iter().flatten().map(str::to_owned));
        settings.extend(CONFINEMENT.map(str::to_owned));
        settings.extend(FEATURES.map(|feature| format!("features.{feature}=false")));
    }
    if let Some(server) = request.usable_server() {
        settings.extend(server_settings(server, request, &users));
    }
    launch.add(settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]));
    launch.add(["-"]);
    Ok(launch)
}

fn sandbox<'a>(request: &Request<'a>, command: &'a Command) -> Option<&'a str> {
    request.permission_mode.or_else(|| command.value("--sandbox"))
}

/// Whether a setting says which model is asked, where, or under whose account.
fn chooses_model(key: &str) -> bool {
    const OTHERS: [&str; 8] = [
        "model",
        "oss_provider",
        "openai_base_url",
        "chatgpt_base_url",
        "cli_auth_credentials_store",
        "forced_login_method",
        "forced_chatgpt_workspace_id",
        "service_tier",
    ];
    key.starts_with("model_") || OTHERS.contains(&key)
}

fn only_narrows(setting: &str) -> bool {
    let bare = |setting: &str| setting.replace(['"', '\'', ' '], "");
    let mut harmless = CONFINEMENT.into_iter().chain(["sandbox_mode=read-only", "mcp_servers={}"]);
    harmless.any(|known| bare(known) == bare(setting))
        || (setting.starts_with("features.") && setting.ends_with("=false"))
}

/// The model settings from the user's `config.toml`, which are kept although the rest of that file is ignored: a prompt
/// that is meant for a local model would otherwise go to OpenAI. Anyone can see a command line, so secrets move to
/// `env`.
fn model_settings(mut users: Table, env: &mut Vec<(String, String)>) -> Vec<String> {
    let profile = users.get("profile").and_then(Value::as_str).and_then(|name| users.get("profiles")?.get(name));
    users.extend(profile.and_then(Value::as_table).cloned().unwrap_or_default());
    let mut hide = |secret: &Value| {
        let name = format!("CODEX_PROVIDER_SECRET_{}", env.len());
        env.push((name.clone(), secret.as_str().unwrap_or_default().to_owned()));
        Value::from(name)
    };
    let providers = users.get_mut("model_providers").and_then(Value::as_table_mut).into_iter().flatten();
    for provider in providers.filter_map(|(_, provider)| provider.as_table_mut()) {
        if let Some(token) = provider.remove("experimental_bearer_token") {
            provider.entry("env_key").or_insert_with(|| hide(&token));
        }
        if let Some(Value::Table(headers)) = provider.remove("http_headers")
            && let Value::Table(by_name) = provider.entry("env_http_headers").or_insert_with(|| Table::new().into())
        {
            by_name.extend(headers.into_iter().map(|(header, value)| (header, hide(&value))));
        }
    }
    users.iter().filter(|(key, _)| chooses_model(key)).map(|(key, value)| format!("{key}={value}")).collect()
}

fn server_settings(server: Server, request: &Request, users: &Table) -> Vec<String> {
    let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut variables: Vec<String> = inherited.chain(request.env.iter().map(|(name, _)| name.clone())).collect();
    variables.retain(|name| SERVER_VARIABLES.iter().any(|start| name.starts_with(start)));
    // They are named and not spelled out, since a store's address can hold a password.
    variables.extend(server.env.iter().map(|(name, _)| name.clone()));
    variables.sort_unstable();
    variables.dedup();
    let values = [
        ("command", Value::from(server.program.to_string_lossy().as_ref())),
        ("args", vec!["serve"].into()),
        ("env_vars", variables.into()),
        ("enabled_tools", server.tools.to_vec().into()),
    ];
    // Codex would merge ours into a server of the user's with the same name. That one has the user's own rights, so it
    // is turned off.
    let mut settings = Vec::from(values.map(|(key, value)| format!("mcp_servers.{}-stage.{key}={value}", server.name)));
    if users.get("mcp_servers").is_some_and(|servers| servers.get(server.name).is_some()) {
        settings.push(format!("mcp_servers.{}.enabled=false", server.name));
    }
    settings
}
