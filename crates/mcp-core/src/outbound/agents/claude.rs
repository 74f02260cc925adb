//! Starts Claude Code.

pub(super) mod events;

use serde_json::{Map, Value, json};

use super::{
    Launch, Refusal, Request, Task,
    command::{
        Command, Flag,
        Takes::{Many, Nothing, One},
        Treatment::{Inspect, Keep, Replace, Unsafe},
    },
    launch::read_settings,
};

pub(super) const FLAGS: &[Flag] = &[
    (&["--print", "-p"], Nothing, Replace),
    (&["--verbose"], Nothing, Replace),
    (&["--input-format"], One, Replace),
    (&["--output-format"], One, Replace),
    (&["--add-dir"], Many, Keep),
    (&["--append-system-prompt"], One, Keep),
    (&["--append-system-prompt-file"], One, Keep),
    (&["--bare"], Nothing, Keep),
    (&["--disable-slash-commands"], Nothing, Keep),
    (&["--disallowedTools", "--disallowed-tools"], Many, Keep),
    (&["--effort"], One, Keep),
    (&["--fallback-model"], One, Keep),
    (&["--json-schema"], One, Keep),
    (&["--max-budget-usd"], One, Keep),
    (&["--max-turns"], One, Keep),
    (&["--mcp-config"], Many, Keep),
    (&["--model"], One, Keep),
    (&["--no-session-persistence"], Nothing, Keep),
    (&["--restricted"], Nothing, Keep),
    (&["--safe-mode"], Nothing, Keep),
    (&["--system-prompt"], One, Keep),
    (&["--system-prompt-file"], One, Keep),
    (&["--allowedTools", "--allowed-tools"], Many, Inspect),
    (&["--permission-mode"], One, Inspect),
    (&["--setting-sources"], One, Inspect),
    (&["--strict-mcp-config"], Nothing, Inspect),
    (&["--tools"], Many, Inspect),
    (&["--dangerously-skip-permissions"], Nothing, Unsafe),
    (&["--settings"], One, Unsafe),
];

/// These need no approval inside the working folder. Approving them would open the rest of the disk.
const FOLDER_READERS: [&str; 3] = ["Read", "Grep", "Glob"];
const WEB_READERS: [&str; 2] = ["WebFetch", "WebSearch"];
/// The modes that approve nothing by themselves.
const STRICT_MODES: [&str; 4] = ["dontAsk", "default", "manual", "plan"];
const LENIENT_MODES: [&str; 3] = ["acceptEdits", "auto", "bypassPermissions"];
/// Well inside what every system allows on a command line.
const MAX_SCHEMA_ARGUMENT: usize = 16 << 10;

pub(super) fn check(request: &Request, command: &Command) -> Result<(), Refusal> {
    let mode = mode(request, command);
    if let Some(mode) = mode.filter(|mode| !STRICT_MODES.contains(mode) && !LENIENT_MODES.contains(mode)) {
        let advice = format!("Use one of: {}, {}.", STRICT_MODES.join(", "), LENIENT_MODES.join(", "));
        return Err(Refusal::new("permission_mode", format!("Claude Code has no permission mode `{mode}`."), advice));
    }
    if !request.is_confined() {
        return Ok(());
    }
    let own_list = ["--tools", "--allowedTools"].into_iter().find(|flag| command.values(flag).is_some());
    if let (Some(flag), Some(_)) = (own_list, request.tools) {
        let message = format!("The tools are listed twice: by `allowed_tools`, and by `{flag}` in `command`.");
        return Err(Refusal::new("allowed_tools", message, format!("Take `{flag}` out of `command`.")));
    }
    if command.values("--setting-sources").into_iter().flatten().any(|sources| !["", "user"].contains(&sources)) {
        let message = "With `--setting-sources`, the folder's own settings and hooks would apply.";
        return Err(Refusal::new("command", message, "Take it out of `command`."));
    }
    let (key, rules) = (if request.tools.is_some() { "allowed_tools" } else { "command" }, rules(request, command));
    for rule in &rules {
        let tool = tool_of(rule);
        if is_mcp(tool) && command.values("--mcp-config").is_none() && !is_ours(tool, request) {
            let message = format!("`{tool}` is a tool of an MCP server, and yours are not loaded for this agent.");
            return Err(Refusal::new(
                key,
                message,
                "Name its server with `--mcp-config FILE` in the agent's `command`.",
            ));
        }
        if request.task != Task::Work
            && !(is_mcp(tool) || FOLDER_READERS.contains(&tool) || WEB_READERS.contains(&tool))
        {
            let message = format!("An agent that must change nothing cannot have `{rule}`.");
            let advice = format!("Take it out of `{key}`. It may have Read, Grep, Glob, WebFetch and WebSearch.");
            return Err(Refusal::new(key, message, advice));
        }
    }
    match mode.filter(|mode| LENIENT_MODES.contains(mode)) {
        Some(mode) if request.task != Task::Work || relies_on_approval(&rules, command) => {
            Err(Refusal::of_mode(mode, "dontAsk"))
        }
        _ => Ok(()),
    }
}

pub(super) fn launch(request: &Request, command: &Command, prompt: &str) -> Result<Launch, Refusal> {
    // Only a message that is marked so is taken as written, with no `@path` loaded and no `/command` run.
    let message = json!({
        "type": "user",
        "message": { "role": "user", "content": prompt },
        "parent_tool_use_id": null,
        "client_composed": true,
    });
    let mut launch = Launch::new(&command.program, format!("{message}\n"));
    let mut schema = request.output_schema.filter(|schema| takes_schema(schema)).and_then(Value::as_object).cloned();
    // Its validator refuses a schema that names a newer draft than its own.
    schema.as_mut().map(|schema| schema.shift_remove("$schema"));
    let usual_mode = request.is_confined().then_some("dontAsk");
    let ours = [
        ("--permission-mode", mode(request, command).or(usual_mode).map(str::to_owned)),
        ("--model", request.model.map(str::to_owned)),
        ("--max-turns", request.max_turns.map(|turns| turns.to_string())),
        ("--max-budget-usd", request.budget_usd.map(|left| ((left * 1e6).round() / 1e6).to_string())),
        ("--json-schema", schema.map(|schema| Value::from(schema).to_string())),
    ];
    launch.add(["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]);
    launch.add(command.flags_with(&ours, |flag| flag.treatment == Keep || !request.is_confined()));

    let mut approved = if request.is_confined() { confine(request, command, &mut launch)? } else { Vec::new() };
    if let Some(server) = request.usable_server() {
        launch.add(["--mcp-config", &server.config_file.to_string_lossy()]);
        approved.extend(server.tools.iter().map(|tool| format!("mcp__{}__{tool}", server.name)));
    }
    if !approved.is_empty() {
        launch.add(["--allowedTools", &approved.join(",")]);
    }
    Ok(launch)
}

/// Claude gives structured output as a tool's arguments, and those are always an object.
pub(super) fn takes_schema(schema: &Value) -> bool {
    schema["type"] == "object" && schema.to_string().len() <= MAX_SCHEMA_ARGUMENT
}

/// Adds the flags that take away all but the listed tools, and gives the rules to approve.
fn confine(request: &Request, command: &Command, launch: &mut Launch) -> Result<Vec<String>, Refusal> {
    let mut rules = rules(request, command);
    let mut tools: Vec<&str> = Vec::new();
    for tool in rules.iter().map(|rule| tool_of(rule)).filter(|tool| !is_mcp(tool)) {
        if !tools.contains(&tool) {
            tools.push(tool);
        }
    }
    let (sources, mut settings) = match command.value("--setting-sources") {
        Some("") => ("", Map::new()),
        _ if relies_on_approval(&rules, command) => ("", user_settings_without_approvals(request)?),
        _ => ("user", Map::new()),
    };
    settings.insert("disableAllHooks".to_owned(), true.into());
    let file = launch.write("settings.json", &Value::from(settings).to_string())?;
    launch.add(["--tools", &tools.join(","), "--strict-mcp-config", "--setting-sources", sources]);
    launch.add(["--settings", &file.to_string_lossy()]);
    // Versions before 2.1.248 ignore `client_composed`.
    launch.env.push(("CLAUDE_CODE_DISABLE_ATTACHMENTS".to_owned(), "1".to_owned()));
    rules.retain(|rule| request.task == Task::Work || !FOLDER_READERS.contains(&rule.as_str()));
    Ok(rules)
}

/// Whether `--tools` gives the agent more than the rules allow. For `Bash(git diff:*)` it gets the whole Bash tool, and
/// other commands are stopped only because nothing approves them.
fn relies_on_approval(rules: &[String], command: &Command) -> bool {
    rules.iter().any(|rule| rule.contains('(')) || command.values("--mcp-config").is_some()
}

/// The user's way of signing in, model and prohibitions, without the standing approvals that would widen our list.
fn user_settings_without_approvals(request: &Request) -> Result<Map<String, Value>, Refusal> {
    let file = request.settings_folder("CLAUDE_CONFIG_DIR", ".claude").map(|folder| folder.join("settings.json"));
    let mut settings: Map<String, Value> =
        read_settings(file.as_deref(), |text| serde_json::from_str(text).map_err(|fault| fault.to_string()))?;
    if let Some(Value::Object(permissions)) = settings.get_mut("permissions") {
        permissions.retain(|key, _| ["deny", "ask"].contains(&key.as_str()));
    }
    if let Some(Value::Object(sandbox)) = settings.get_mut("sandbox") {
        sandbox.insert("autoAllowBashIfSandboxed".to_owned(), false.into());
    }
    Ok(settings)
}

fn mode<'a>(request: &Request<'a>, command: &'a Command) -> Option<&'a str> {
    request.permission_mode.or_else(|| command.value("--permission-mode"))
}

/// What a confined agent may use, as tools and rules such as `Bash(git diff:*)`.
fn rules(request: &Request, command: &Command) -> Vec<String> {
    let own = |flag| command.values(flag).map(split_rules);
    match (request.tools, own("--tools"), own("--allowedTools")) {
        (Some(listed), ..) => split_rules(listed.iter().map(String::as_str).collect()),
        (None, Some(mut tools), approved) => {
            let is_further = |rule: &String| {
                is_mcp(rule) || (!tools.contains(rule) && tools.iter().any(|tool| tool == tool_of(rule)))
            };
            let further: Vec<String> = approved.into_iter().flatten().filter(is_further).collect();
            tools.retain(|tool| !further.iter().any(|rule| tool_of(rule) == tool));
            [tools, further].concat()
        }
        (None, None, Some(approved)) => approved,
        (None, None, None) if request.task == Task::Read => FOLDER_READERS.map(str::to_owned).into(),
        (None, None, None) => Vec::new(),
    }
}

/// Splits at commas and spaces outside brackets, as Claude Code does.
fn split_rules(lists: Vec<&str>) -> Vec<String> {
    let split = |list: &str| {
        let mut is_inside = false;
        let parts = list.split(|letter| {
            is_inside = letter == '(' || (is_inside && letter != ')');
            !is_inside && [',', ' '].contains(&letter)
        });
        parts.filter(|rule| !rule.is_empty()).map(str::to_owned).collect::<Vec<_>>()
    };
    lists.into_iter().flat_map(split).collect()
}

fn tool_of(rule: &str) -> &str {
    rule.split_once('(').map_or(rule, |(tool, _)| tool)
}

fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

fn is_ours(tool: &str, request: &Request) -> bool {
    request.server.is_some_and(|server| tool.split("__").nth(1) == Some(server.name))
}
