//! Any text is a path, on its first line, and the `_redirects` file that it is looked up in.
#![no_main]

use mannerly_formats::redirects_file::RedirectsFile;
use mannerly_formats::urls;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (path, rules) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(file) = RedirectsFile::parse(rules.as_bytes()) else { return };
    if let Some(target) = file.target_of(path, false) {
        assert!(target.len() <= urls::MAX_LENGTH + text.len());
    }
});
