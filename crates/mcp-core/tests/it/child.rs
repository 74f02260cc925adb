//! Child programs neither hang us nor outlive us.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mcp_core::child::{ChildError, Ending, Program, Running, Stream};
use tokio_util::sync::CancellationToken;

/// Prints the id of a grandchild that ignores polite signals and holds both pipes.
const STUBBORN_GRANDCHILD: &str = "(trap '' TERM; exec sleep 600) & echo $!";

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn is_alive(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn assert_dies(id: &str) {
    assert!(id.trim().parse::<u32>().is_ok(), "not a process id: {id:?}");
    eventually("the process ends", || !is_alive(id));
}

async fn first_words(running: &mut Running) -> String {
    String::from_utf8(running.next().await.unwrap().unwrap().bytes).unwrap()
}

fn write_script(path: &Path, text: &str, mode: u32) {
    std::fs::write(path, text).unwrap();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
}

#[tokio::test]
async fn a_program_gets_its_arguments_environment_folder_and_input() {
    let folder = tempfile::tempdir().unwrap();
    write_script(
        &folder.path().join("show"),
        "#!/bin/sh\necho \"$1|$A|${HOME-unset}\"; ls; cat; echo no >&2; exit 3",
        0o755,
    );
    let program = Program::from_words(["./show", "$(x) `y`"]).env("A", "a b").env_remove("HOME");
    let output = program.current_dir(folder.path()).stdin("input").run().await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "$(x) `y`|a b|unset\nshow\ninput");
    assert_eq!((output.ending, output.last_words().as_str()), (Ending::Exited(3), "no"));
}

#[tokio::test]
async fn a_program_is_looked_up_on_its_own_path() {
    let folder = tempfile::tempdir().unwrap();
    write_script(&folder.path().join("only-here"), "#!/bin/sh\necho found", 0o755);
    assert_eq!(Program::new("only-here").locate(), None);
    assert_eq!(Program::new("only-here").env("PATH", folder.path()).run().await.unwrap().stdout, b"found\n");
}

#[tokio::test]
async fn megabytes_pass_through_all_three_pipes_at_once() {
    let input = b"0123456789abcde\n".repeat(300_000);
    let script = "head -c 3000000 /dev/zero >&2; cat; echo end >&2";
    let mut running = Program::shell(script).stdin(input.clone()).start().unwrap();
    let mut streamed_stderr = 0;
    while let Some(chunk) = running.next().await.unwrap() {
        streamed_stderr += if chunk.stream == Stream::Stderr { chunk.bytes.len() } else { 0 };
    }
    let output = running.finish().await.unwrap();
    assert!(output.ending.is_success() && output.stdout == input);
    assert_eq!((streamed_stderr, output.stderr.len()), (3_000_004, 64 << 10));
    assert!(output.stderr.ends_with(b"end\n"));
}

#[tokio::test]
async fn input_that_is_never_read_does_no_harm() {
    for script in ["echo done", "exec <&-; sleep 0.1; echo done"] {
        let output = Program::shell(script).stdin(vec![b'x'; 5 << 20]).run().await.unwrap();
        assert_eq!((output.ending, output.stdout.as_slice()), (Ending::Exited(0), &b"done\n"[..]));
    }
}

#[tokio::test]
async fn output_past_the_limit_is_never_a_success() {
    for (script, ending) in [
        ("yes", Ending::OutputTooLarge(4)),
        ("printf 12345", Ending::OutputTooLarge(4)),
        ("printf 1234", Ending::Exited(0)),
    ] {
        let output = Program::shell(script).max_stdout(4).run().await.unwrap();
        assert_eq!((output.ending, output.stdout.len()), (ending, 4), "{script}");
    }
    let output = Program::shell("head -c 9000000 /dev/zero").discard_stdout().run().await.unwrap();
    assert_eq!((output.ending, output.stdout.len()), (Ending::Exited(0), 0));
}

#[tokio::test]
async fn a_slow_caller_loses_no_output() {
    let mut running = Program::shell("echo a; echo b >&2").start().unwrap();
    while running.next().await.unwrap().is_some() {
        tokio::time::sleep(Duration::from_millis(400)).await;
    }
    let output = running.finish().await.unwrap();
    assert_eq!([output.stdout, output.stderr], [b"a\n", b"b\n"]);
}

#[tokio::test]
async fn a_time_limit_ends_a_program_that_floods_us_and_ignores_signals() {
    let limit = Duration::from_millis(200);
    let output = Program::shell("trap '' TERM; yes").discard_stdout().time_limit(limit).run().await.unwrap();
    assert_eq!(output.ending, Ending::TimedOut(limit));
}

#[tokio::test]
async fn a_grandchild_dies_however_the_child_ends() {
    let exits = Program::shell(STUBBORN_GRANDCHILD).run().await.unwrap();
    assert_eq!(exits.ending, Ending::Exited(0));
    assert_dies(&String::from_utf8_lossy(&exits.stdout));

    for ending in [Some(Ending::Cancelled), Some(Ending::Stopped), None] {
        let token = CancellationToken::new();
        let program = Program::shell(format!("{STUBBORN_GRANDCHILD}; wait")).cancel_on(token.clone());
        let mut running = program.start().unwrap();
        let grandchild = first_words(&mut running).await;
        assert!(is_alive(&grandchild));
        match ending {
            Some(Ending::Cancelled) => token.cancel(),
            _ => running.stop_after(Duration::from_millis(10)),
        }
        match ending {
            Some(ending) => assert_eq!(running.finish().await.unwrap().ending, ending),
            None => drop(running),
        }
        assert_dies(&grandchild);
    }
}

#[tokio::test]
async fn ending_one_program_leaves_the_others_alone() {
    let mut bystander = Program::shell("echo $$; exec sleep 600").start().unwrap();
    let id = first_words(&mut bystander).await;
    assert_eq!(Program::shell("kill -9 0").run().await.unwrap().ending, Ending::Signalled(9));
    assert!(Program::shell(":").run().await.unwrap().ending.is_success());
    assert!(is_alive(&id));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_grandchild_that_left_the_group_cannot_hold_us_by_the_pipes() {
    let script = "setsid sh -c 'echo $$; exec sleep 600' & sleep 0.5";
    let mut running = Program::shell(script).start().unwrap();
    let escaped = first_words(&mut running).await;
    assert_eq!(running.finish().await.unwrap().ending, Ending::Exited(0));
    Command::new("kill").arg(escaped.trim()).status().unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_wrapper_that_leads_a_group_of_its_own_is_still_ended() {
    let script = format!("{STUBBORN_GRANDCHILD}; wait");
    let mut running = Program::from_words(["timeout", "600", "sh", "-c", &script]).start().unwrap();
    let grandchild = first_words(&mut running).await;
    drop(running);
    assert_dies(&grandchild);
}

/// The test runs itself a second time, as the parent that gets killed.
#[tokio::test]
async fn children_die_with_a_killed_parent_and_detached_ones_live_on() {
    if let Some(folder) = std::env::var_os("DOOMED_PARENT_FOLDER") {
        let detached = Program::shell("echo $$ > detached; exec sleep 600").current_dir(&folder);
        detached.start_detached(None).unwrap();
        let start = |name| Program::shell(format!("{STUBBORN_GRANDCHILD} > {name}; wait")).current_dir(&folder).start();
        let first = start("first").unwrap();
        Program::shell(":").run().await.unwrap();
        let _ = tokio::join!(first.finish(), start("second").unwrap().finish());
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut parent = Command::new(std::env::current_exe().unwrap())
        .arg("children_die_with_a_killed_parent")
        .env("DOOMED_PARENT_FOLDER", folder.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let id = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default();
    eventually("all have started", || ["first", "second", "detached"].iter().all(|name| id(name).ends_with('\n')));
    assert!(is_alive(&id("first")) && is_alive(&id("second")));
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_dies(&id("first"));
    assert_dies(&id("second"));
    assert!(is_alive(&id("detached")));
    Command::new("kill").arg(id("detached").trim()).status().unwrap();
}

#[tokio::test]
async fn a_program_that_cannot_start_says_why() {
    let folder = tempfile::tempdir().unwrap();
    write_script(&folder.path().join("plain"), "#!/bin/sh\n", 0o644);
    write_script(&folder.path().join("orphan"), "#!/no/such/interpreter\n", 0o755);
    let large = "x".repeat(3 << 20);
    for (program, expected) in [
        (Program::new("no-such-program"), "`no-such-program` was not found"),
        (Program::from_words([""; 0]), "was not found"),
        (Program::new("./plain").current_dir(folder.path()), "Make it executable"),
        (Program::new("./orphan").current_dir(folder.path()), "valid `#!` line"),
        (Program::shell(":").current_dir("/no/such/folder"), "folder /no/such/folder does not exist"),
        (
            Program::shell(":").env("PLAN", &large),
            "PLAN is too large (3145728 bytes). Pass large values through `stdin`",
        ),
        (Program::new("echo").args(["a", &large]), "argument 2 is too large"),
        (Program::shell(":").env("PLAN", "a\0b"), "PLAN holds a NUL byte"),
    ] {
        let error: ChildError = program.run().await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
