//! What a crawl finds wrong with a site, as its auditor sees it.

mod bad_input;
mod commands;
mod configured;
mod coverage;
mod folders;
mod gate;
mod history;
mod manners;
mod mapping;
mod plan;
mod planted;
mod real_sites;
mod reports;
mod scope;
mod sign_in;
mod site;

use serde_json::Value;

/// A line for each row of a list, with the values of these fields, sorted.
fn lines(rows: &Value, fields: &[&str]) -> Vec<String> {
    let line = |row: &Value| {
        let cells = fields.iter().map(|field| row[field].to_string().replace('"', ""));
        cells.collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<_> = rows.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}
