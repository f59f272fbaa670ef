//! Any text is a path, on its first line, and the `_redirects` file that it is looked up in.
#![no_main]

use mannerly_formats::redirects_file::RedirectsFile;
use mannerly_formats::urls;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (path, rules) = text.split_once('\n').unwrap_or((text, ""));
    if let Some(target) = RedirectsFile::parse(rules).target_of(path, false) {
        assert!(target.len() <= urls::MAX_LENGTH + text.len());
    }
});
