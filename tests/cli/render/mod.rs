//! `crawl --render`, with a real Chromium.

mod browser;
mod react;
mod requests;
mod settling;
mod signing_in;

use mannerly_testkit::Reply;

use crate::support::Mannerly;

/// A page that is empty until `script` runs. `draw(title, html)` fills it.
fn shell(script: &str) -> Reply {
    Reply::html(format!(
        "<!doctype html><html lang=en><title>Loading</title><div id=root></div><script>
         function draw(title, html = '') {{
             document.title = title;
             root.innerHTML = `<h1>${{title}}</h1>${{html}}`;
         }}
         {script}
         </script>"
    ))
}

/// A start page whose script draws links to `paths`.
fn shell_with_links(paths: &[&str]) -> Reply {
    let links: String = paths.iter().map(|path| format!("<a href={path}>Link</a>")).collect();
    shell(&format!("draw('Home', '{links}')"))
}

/// A sorted line for each of the last crawl's `pages` or `findings`, without `origin`.
fn rows(mannerly: &Mannerly, list: &str, fields: &[&str], origin: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for row in mannerly.json(&["crawls", list, "last"]).as_array().unwrap() {
        let cells: Vec<_> = fields.iter().map(|field| row[field].to_string()).collect();
        lines.push(cells.join(" ").replace('"', "").replace(origin, ""));
    }
    lines.sort();
    lines
}

fn pages(mannerly: &Mannerly, origin: &str) -> Vec<String> {
    rows(mannerly, "pages", &["url", "status", "title"], origin)
}

fn findings(mannerly: &Mannerly, origin: &str) -> Vec<String> {
    rows(mannerly, "findings", &["code", "page", "url"], origin)
}
