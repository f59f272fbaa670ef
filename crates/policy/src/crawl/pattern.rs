//! What a sample of skipped URLs has in common, in a form that can be pasted into a flag.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use url::Url;

use super::parameters;
use super::traps::{commonest, most_repeated_segment};

/// A growing path differs only after its first segments.
const SEGMENTS: usize = 3;
const MOST_NAMES: usize = 10;

/// For `--exclude`: the commonest shape of the URLs.
pub(super) fn shape(urls: &[Url]) -> Option<String> {
    commonest(urls.iter().map(shape_of)).map(|(shape, _)| shape)
}

/// Whether most of the URLs look made by one program: they have parameters, or one shape.
pub(super) fn is_uniform(urls: &[Url]) -> bool {
    let commonest = shape(urls);
    let fits = |url: &&Url| parameters(url).next().is_some() || Some(shape_of(url)) == commonest;
    urls.len() > 1 && urls.iter().filter(fits).count() > urls.len() / 2
}

/// The start of the path, with any number for its numbers.
fn shape_of(url: &Url) -> String {
    let path = url.path().split(';').next().unwrap_or_default();
    let start: String = path.split_inclusive('/').take(1 + SEGMENTS).collect();
    let end = if start == url.path() && url.query().is_some() { r"\?" } else { "" };
    let start = literal(&start);
    let runs = start.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let mut pattern = String::from("^");
    for run in runs {
        if run.iter().all(u8::is_ascii_digit) {
            pattern.push_str(r"\d+");
        } else {
            pattern.push_str(&String::from_utf8_lossy(run));
        }
    }
    pattern + end
}

/// For `--exclude`: a path in which the most often repeated segment stands twice.
pub(super) fn repetition(urls: &[Url]) -> Option<String> {
    let segments = urls.iter().filter_map(most_repeated_segment).map(|(segment, _)| segment);
    let segment = literal(commonest(segments)?.0);
    Some(format!("/{segment}/(.*/)?{segment}(/|$)"))
}

/// For `--exclude`: the paths that begin as most of the URLs do, and have as many segments.
pub(super) fn length(urls: &[Url]) -> Option<String> {
    let of_url = |url: &Url| {
        let mut segments = url.path().split_terminator('/').skip(1);
        Some((literal(segments.next()?), segments.count()))
    };
    let ((first, more), _) = commonest(urls.iter().filter_map(of_url))?;
    Some(format!("^/{first}(/[^/]+){{{more}}}"))
}

/// For `--exclude`: the folders that the URLs add to those of the pages that link to them.
pub(super) fn added_folders(urls: &[Url], sources: &[Url]) -> Option<String> {
    let added = urls.iter().zip(sources).filter_map(|(url, source)| {
        let folder = &source.path()[..=source.path().rfind('/')?];
        url.path().strip_prefix(folder)?.split('/').next().map(literal)
    });
    let names: BTreeSet<_> = added.collect();
    (!names.is_empty()).then(|| format!("/({})/", names.iter().take(MOST_NAMES).join("|")))
}

/// For `--ignore-param`: the parameter with the most values.
pub(super) fn most_varied_parameter(urls: &[Url]) -> Option<&str> {
    let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, value) in urls.iter().flat_map(parameters) {
        values.entry(name).or_default().insert(value);
    }
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c != '-')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    let varied = values.into_iter().filter(|(name, values)| values.len() > 1 && is_plain(name));
    varied.max_by_key(|(_, values)| values.len()).map(|(name, _)| name)
}

/// Matches `text`, and is safe between a shell's single quotes.
fn literal(text: &str) -> String {
    regex::escape(text).replace(r"\-", "-").replace('\'', ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(paths: &[&str]) -> Vec<Url> {
        paths.iter().map(|path| format!("https://e.org{path}").parse().unwrap()).collect()
    }

    #[test]
    fn names_the_shape_of_a_calendar() {
        let by_path = urls(&["/cal/2031-01", "/about", "/cal/2031-02"]);
        assert_eq!(shape(&by_path).unwrap(), r"^/cal/\d+-\d+");
        assert_eq!(shape(&urls(&["/it's.php?m=1"])).unwrap(), r"^/it.s\.php\?");
    }

    #[test]
    fn names_the_segment_that_repeats() {
        assert_eq!(repetition(&urls(&["/a/x/x/x/x"])).unwrap(), "/x/(.*/)?x(/|$)");
    }

    #[test]
    fn names_the_parameter_that_keeps_changing() {
        let sample = urls(&["/a;sid=1?p=1", "/a;sid=2?p=1", "/b;sid=3?p=2"]);
        assert_eq!(most_varied_parameter(&sample), Some("sid"));
        assert_eq!(most_varied_parameter(&urls(&["/a?$(x)=1", "/a?$(x)=2"])), None);
    }
}
