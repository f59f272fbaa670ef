//! All that any thread logs, at any level.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tracing::Level;

use super::web::SECRET;

static LINES: AtomicUsize = AtomicUsize::new(0);
static LEAKS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Watcher;

impl Write for Watcher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LINES.fetch_add(1, Relaxed);
        let line = String::from_utf8_lossy(bytes);
        if line.contains(SECRET) {
            LEAKS.lock().push(line.into_owned());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn watch() {
    static START: Once = Once::new();
    START.call_once(|| {
        let lines = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_writer(|| Watcher);
        tracing::subscriber::set_global_default(lines.finish()).unwrap();
    });
}

pub fn assert_no_secret() {
    assert!(LINES.load(Relaxed) > 0);
    assert_eq!(*LEAKS.lock(), [""; 0]);
}
