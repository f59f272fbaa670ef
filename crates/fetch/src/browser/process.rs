use std::io;
use std::path::{self, Path};
use std::process::Stdio;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use super::devtools::{DevTools, Events};

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // What cannot be paused, such as WebSockets and the browser's own calls, goes to a proxy whose
    // name, like every other, does not resolve. WebRTC may not go around it.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // Each tab has one process, which no other shares, and which keeps no page that it has left.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,Translate,\
     BackForwardCache,Prerender2,ProcessPerSiteUpToMainFrameThreshold,RenderDocument,\
     SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    // Each tab runs as if someone looked at it.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=1024",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-breakpad",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-gpu",
    "--no-first-run",
    "--password-store=basic",
];

/// A browser for one feed check or one crawl, so that no site sees another's cookies, and one that
/// dies or hangs harms no other work. It also ends with this process, when its pipe closes.
pub(super) struct Chromium {
    child: Child,
    _profile: TempDir,
}

impl Chromium {
    pub(super) fn start(program: &Path, user_agent: &str) -> io::Result<(Self, DevTools, Events)> {
        let profile = TempDir::with_prefix("mannerly-browser-")?;
        let (commands, its_input) = pipe::pipe()?;
        let (its_output, events) = pipe::pipe()?;
        let pipes = vec![
            FdMapping { parent_fd: its_input.into_blocking_fd()?, child_fd: 3 },
            FdMapping { parent_fd: its_output.into_blocking_fd()?, child_fd: 4 },
        ];
        let inherited = std::env::vars_os()
            .filter(|(name, _)| !name.to_string_lossy().starts_with("MANNERLY_"));
        let folders = ["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
        let mut command = Command::new(path::absolute(program)?);
        command
            .args(FLAGS)
            // Chromium's sandbox does not start as root.
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-agent={user_agent}"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg("about:blank")
            .env_clear()
            .envs(inherited)
            .envs(folders.map(|name| (name, profile.path())))
            // It makes a socket there, whose path may have only about 100 bytes.
            .current_dir(profile.path())
            .env("TMPDIR", ".")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        command.as_std_mut().fd_mappings(pipes).map_err(io::Error::other)?;
        let child = command.spawn()?;
        let (devtools, events) = DevTools::connect(commands, events);
        devtools.pause_all_requests();
        Ok((Self { child, _profile: profile }, devtools, events))
    }

    /// Waits for its end, so that nothing writes to the profile while that is removed.
    pub(super) async fn stop(mut self) {
        self.kill();
        // It is dead either way.
        let _ = self.child.wait().await;
    }

    fn kill(&self) {
        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            // This fails only if all of the group has ended.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.kill();
    }
}
