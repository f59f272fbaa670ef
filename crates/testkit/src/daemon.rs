use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, getrlimit, kill_process, prlimit, waitpid,
};

use crate::eventually;

/// An address where nothing listens.
///
/// Each call takes a loopback address of its own, so no other test can take the port meanwhile.
pub fn free_address() -> SocketAddr {
    let host = [127, fastrand::u8(128..), fastrand::u8(..), fastrand::u8(2..255)];
    TcpListener::bind(SocketAddr::from((host, 0))).unwrap().local_addr().unwrap()
}

/// A child process that is stopped when the test ends.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }

    /// Starts the process, and waits until it accepts connections.
    pub fn listening(command: &mut Command, address: SocketAddr) -> Self {
        let mut daemon = Self::start(command);
        eventually("the server to listen", || {
            assert_eq!(daemon.0.try_wait().unwrap(), None, "{command:?} ended");
            TcpStream::connect(address).ok()
        });
        daemon
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.0.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.0), signal).unwrap();
        }
    }

    /// Returns once all its threads stand still.
    pub fn freeze(&mut self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.0)), WaitOptions::UNTRACED).unwrap();
    }

    /// Its writes past this offset in any file then fail, as on a full disk.
    pub fn limit_file_size(&self, bytes: Option<u64>) {
        let limit = Rlimit { current: bytes, ..getrlimit(Resource::Fsize) };
        prlimit(Some(Pid::from_child(&self.0)), Resource::Fsize, limit).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process to end", || self.0.try_wait().unwrap())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        self.0.wait().unwrap();
    }
}
