//! Scores the extraction on saved pages, as Zyte's article extraction benchmark does.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;

use flate2::read::GzDecoder;
use mannerly_testkit::corpus;
use serde::Deserialize;
use url::Url;

use crate::feed::Html;

#[derive(Deserialize)]
struct Labelled {
    file: String,
    url: Url,
    text: String,
}

/// How often each run of four words occurs.
fn shingles(text: &str) -> HashMap<String, f64> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut counts = HashMap::new();
    for run in words.windows(4) {
        *counts.entry(run.join(" ")).or_default() += 1.0;
    }
    counts
}

/// How much of `whole` the other has too.
fn share(whole: &HashMap<String, f64>, other: &HashMap<String, f64>) -> f64 {
    let shared = whole.iter().map(|(run, count)| other.get(run).map_or(0.0, |n| n.min(*count)));
    shared.sum::<f64>() / whole.values().sum::<f64>().max(1.0)
}

#[test]
#[ignore = "needs the corpus; run scripts/test"]
fn articles_are_extracted_with_an_f1_of_096() {
    let folder = corpus().join("articles");
    let labels = fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    let pages = labels.lines().count() as f64;
    let (mut precision, mut recall) = (0.0, 0.0);
    for line in labels.lines() {
        let Labelled { file, url, text } = serde_json::from_str(line).unwrap();
        let mut page = Vec::new();
        GzDecoder::new(File::open(folder.join(&file)).unwrap()).read_to_end(&mut page).unwrap();
        let html = super::extract(&page, Some("text/html; charset=utf-8"), &url)
            .unwrap_or_else(|why| panic!("{file}: {why}"));
        let (extracted, expected) = (shingles(&Html::new(html, None).to_text()), shingles(&text));
        precision += share(&extracted, &expected) / pages;
        recall += share(&expected, &extracted) / pages;
    }
    let f1 = 2.0 * precision * recall / (precision + recall);
    println!("F1 {f1:.3}, precision {precision:.3}, recall {recall:.3}, on {pages} pages");
    assert!(f1 >= 0.96, "{f1}");
}
