//! The one process that kills our children's groups when we die, however we die.
//!
//! It is a shell, since a library cannot count on the binary around it to play the part. It reads group ids from a
//! pipe that only we write to; the kernel closes that pipe at our death.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

use super::unix_processes::{pass_script, shell, spawn_detached};

/// Our end of the watcher, which starts on first use.
pub(super) struct Watcher {
    process: Option<Child>,
    groups: Vec<Pid>,
}

impl Watcher {
    pub(super) const fn new() -> Self {
        Self { process: None, groups: Vec::new() }
    }

    /// Once this returns, the group dies with us.
    pub(super) fn watch(&mut self, group: Pid) -> io::Result<()> {
        self.groups.push(group);
        self.tell('+', group).or_else(|_| self.start())
    }

    /// Stops watching a group, since its id may soon be a stranger's.
    pub(super) fn forget(&mut self, group: Pid) {
        self.groups.retain(|watched| *watched != group);
        // A watcher that is gone has nothing to forget, and the next `watch` replaces it.
        let _ = self.tell('-', group);
    }

    fn tell(&self, change: char, group: Pid) -> io::Result<()> {
        let mut pipe = self.process.as_ref().and_then(|it| it.stdin.as_ref()).ok_or(io::ErrorKind::BrokenPipe)?;
        // One write, so that our death cannot leave half an id.
        pipe.write_all(format!("{change}{}\n", group.as_raw_pid()).as_bytes())
    }

    fn start(&mut self) -> io::Result<()> {
        if let Some(mut gone) = self.process.take() {
            let _ = gone.kill().and_then(|()| gone.wait());
        }
        let mut command = Command::new(shell());
        pass_script(&mut command, SCRIPT.as_ref());
        command.env_clear().current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        self.process = Some(spawn_detached(&mut command)?);
        self.groups.iter().try_for_each(|group| self.tell('+', *group))
    }
}

const SCRIPT: &str = r#"# Ends the child programs of its parent when that parent dies.
trap '' HUP INT QUIT TERM
groups=' '
while read -r line; do
  id=${line#?}
  case $line in
    +*) groups="$groups$id " ;;
    -*) case $groups in *" $id "*) groups="${groups%% $id *} ${groups#* $id }" ;; esac ;;
  esac
done
for id in $groups; do kill -s KILL -- "-$id"; done
"#;
