//! Process groups that end with this process, and processes that outlive it, on Unix.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::unix_watcher::Watcher;

/// A child with all that it starts. Dropping this kills them, and so does the death of this process.
#[derive(Debug)]
pub(crate) struct ProcessGroup {
    anchor: Option<Anchor>,
    /// Wrappers such as `timeout` move to a group of their own, whose id is then their process id.
    own_group: Option<Pid>,
}

impl ProcessGroup {
    /// Makes an empty group, which is watched before anything joins it.
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { anchor: Some(groups().take_anchor()?), own_group: None })
    }

    /// Starts the group's first process.
    pub(crate) fn spawn(&mut self, command: &mut tokio::process::Command) -> io::Result<tokio::process::Child> {
        if let Some(anchor) = &self.anchor {
            command.process_group(anchor.group().as_raw_pid());
        }
        let child = command.spawn()?;
        self.own_group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        if let Some(group) = self.own_group {
            groups().watcher.watch(group)?;
        }
        Ok(child)
    }

    /// Gives every member the chance to clean up and exit. Returns whether this platform can.
    pub(crate) fn ask_to_end(&self) -> bool {
        self.signal(Signal::TERM);
        // A stopped process sees nothing but KILL until it runs again.
        self.signal(Signal::CONT);
        true
    }

    fn signal(&self, signal: Signal) {
        for group in self.anchor.iter().map(Anchor::group).chain(self.own_group) {
            // This fails only when nobody is left in the group.
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let mut groups = groups();
        if let Some(group) = self.own_group {
            groups.watcher.forget(group);
        }
        if let Some(anchor) = self.anchor.take() {
            groups.give_back(anchor);
        }
    }
}

/// Starts a process that no signal to our own group reaches.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// The program that runs shell scripts.
pub(crate) fn shell() -> &'static str {
    "/bin/sh"
}

/// Hands a script to [`shell`].
pub(crate) fn pass_script(command: &mut Command, script: &OsStr) {
    command.arg("-c").arg(script);
}

/// The signal that ended a process, if one did.
pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// How long an unused anchor is kept for the next child.
const ANCHOR_IDLE_TIME: Duration = Duration::from_secs(2);

/// A zombie that keeps a process group in being: it led a new group and exited, and we have not waited for it.
///
/// A group that a child led itself would have no id until the child ran, and we could die before telling the watcher.
/// An anchor's id is known beforehand, cannot be given to a stranger, and serves one child after another at no cost.
#[derive(Debug)]
struct Anchor(Child);

impl Anchor {
    fn group(&self) -> Pid {
        Pid::from_child(&self.0)
    }
}

struct Groups {
    watcher: Watcher,
    idle: Vec<(Anchor, Instant)>,
    sweeping: bool,
}

fn groups() -> MutexGuard<'static, Groups> {
    static GROUPS: Mutex<Groups> = Mutex::new(Groups { watcher: Watcher::new(), idle: Vec::new(), sweeping: false });
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Groups {
    fn take_anchor(&mut self) -> io::Result<Anchor> {
        if let Some((anchor, _)) = self.idle.pop() {
            return Ok(anchor);
        }
        let mut command = Command::new(shell());
        command.args(["-c", ":"]).env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let anchor = Anchor(spawn_detached(&mut command)?);
        match self.watcher.watch(anchor.group()) {
            Ok(()) => Ok(anchor),
            Err(error) => {
                self.release(anchor);
                Err(error)
            }
        }
    }

    fn give_back(&mut self, anchor: Anchor) {
        self.idle.push((anchor, Instant::now()));
        if !self.sweeping {
            self.sweeping = std::thread::Builder::new().name("idle-groups".into()).spawn(sweep_idle_anchors).is_ok();
        }
    }

    fn release(&mut self, mut anchor: Anchor) {
        self.watcher.forget(anchor.group());
        let _ = anchor.0.wait();
    }
}

/// Keeps a quiet server free of defunct processes.
fn sweep_idle_anchors() {
    loop {
        std::thread::sleep(ANCHOR_IDLE_TIME);
        let mut groups = groups();
        let stale: Vec<_> = groups.idle.extract_if(.., |(_, since)| since.elapsed() >= ANCHOR_IDLE_TIME).collect();
        stale.into_iter().for_each(|(anchor, _)| groups.release(anchor));
        if groups.idle.is_empty() {
            groups.sweeping = false;
            return;
        }
    }
}
